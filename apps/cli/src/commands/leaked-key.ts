import type { Erased } from '@outfall/client';
import { count } from '@outfall/wording';
import type { CliCommand } from '../cli-command.ts';
import { type ApprovalFlags, requireApproval, withYes } from '../flows/approval.ts';
import { type ChangeFlags, printAccepted, waitIfAsked, withChangeFlags } from '../flows/change.ts';
import { checkKeys } from '../input/assignments.ts';
import { uriAndWord } from '../input/default-uri.ts';
import { connect } from '../remote/connect.ts';
import { type OutputFlags, print, tell } from '../terminal/output.ts';
import { whereLines } from '../views/explanations.ts';

export function addLeakedKeyCommands(secret: CliCommand): void {
  secret
    .leaf(
      'where [uri] [KEY]',
      'Show who sets a key, and which workloads still run an old value of it',
      'secret where pxt://acme API_KEY',
    )
    .action(where);
  withYes(
    withChangeFlags(
      secret.leaf(
        'erase [uri] [KEY]',
        "Erase a key's old values in a scope for good. The current one stays",
        'secret erase pxt://acme API_KEY --dry-run',
      ),
    ).option('--dry-run', 'print what would go, and erase nothing'),
  ).action(erase);
}

async function where(
  first: string | undefined,
  second: string | undefined,
  flags: OutputFlags,
): Promise<void> {
  const [scope, key] = await scopeAndKey(first, second);
  const found = await (await connect()).whereKey(scope, key);
  print(flags, found, () => whereLines(scope, found));
}

async function erase(
  first: string | undefined,
  second: string | undefined,
  flags: ChangeFlags & ApprovalFlags,
): Promise<void> {
  const [scope, key] = await scopeAndKey(first, second);
  const client = await connect();
  if (flags.dryRun || !flags.yes) {
    const plan = await client.eraseKey(scope, key, { dryRun: true });
    if (flags.dryRun || plan.values === 0) return print(flags, plan, () => [consequence(scope, plan)]);
    tell(consequence(scope, plan));
    await requireApproval('Erase?');
  }
  const erased = await client.eraseKey(scope, key, { reason: flags.reason });
  printAccepted(flags, erased, `Erased ${oldValues(scope, erased)}`, nothingToErase(scope, erased));
  await waitIfAsked(client, scope, erased, flags);
}

async function scopeAndKey(first?: string, second?: string): Promise<[scope: string, key: string]> {
  const [scope, key] = await uriAndWord([first, second], 'KEY');
  checkKeys([key]);
  return [scope, key];
}

function consequence(scope: string, plan: Erased): string {
  if (plan.values === 0) return `${nothingToErase(scope, plan)}.`;
  return `This would erase ${oldValues(scope, plan)}, and every revision that holds one. It cannot be undone. A current value stays.`;
}

function oldValues(scope: string, { key, values }: Erased): string {
  return `${count(values, 'old value')} of ${key} in ${scope}`;
}

function nothingToErase(scope: string, { key }: Erased): string {
  return `${scope} keeps no old value of ${key}. A current one can be erased once it is replaced or deleted`;
}
