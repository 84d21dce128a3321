import type { Deletion, OutfallClient } from '@outfall/client';
import { parseUri } from '@outfall/domain';
import { count, listOf } from '@outfall/wording';
import type { CliCommand } from '../cli-command.ts';
import { print, tell } from '../terminal/output.ts';
import { ask, cancelled } from '../terminal/prompt.ts';
import { type ApprovalFlags, requireTerminal, withYes } from './approval.ts';
import { printAccepted, type WriteFlags, withReason } from './change.ts';

export type DeletionFlags = WriteFlags & ApprovalFlags;

export function withDeletionFlags(command: CliCommand): CliCommand {
  return withYes(withReason(command).option('--dry-run', 'print what would go, and delete nothing'));
}

export async function deleteAfterAsking(
  client: OutfallClient,
  uri: string,
  flags: DeletionFlags,
): Promise<void> {
  if (flags.dryRun || !flags.yes) {
    const plan = await client.delete(uri, { dryRun: true });
    if (flags.dryRun) return print(flags, plan, () => consequences(uri, plan));
    tell(...consequences(uri, plan));
    await askForName(uri);
  }
  printAccepted(flags, await client.delete(uri, { reason: flags.reason }), `Deleted ${uri}`);
}

async function askForName(uri: string): Promise<void> {
  requireTerminal();
  const { organization, database, service } = parseUri(uri);
  const name = service ?? database ?? organization;
  const answer = (await ask(`Type ${name} to delete it`)).toLowerCase();
  if (answer !== name && answer !== uri) throw cancelled();
}

function consequences(uri: string, { workloads, keys, tokens }: Deletion): string[] {
  const named = workloads.length > 0 ? `, with stored telemetry: ${listOf(workloads)}` : '';
  return [
    `Deleting ${uri} cannot be undone. Its history stays. It would:`,
    `  remove ${count(workloads.length, 'workload')}${named}`,
    `  erase the values of ${count(keys, 'key')}`,
    `  end ${count(tokens, 'token')}`,
  ];
}
