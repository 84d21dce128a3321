import { type AddWebhook, collect } from '@outfall/client';
import type { CliCommand } from '../cli-command.ts';
import { Failure } from '../failure.ts';
import { requireApproval } from '../flows/approval.ts';
import { printAccepted, type WriteFlags, withReason } from '../flows/change.ts';
import { type DeletionFlags, withDeletionFlags } from '../flows/deletion.ts';
import { uriAndOptionalWord, uriAndWord } from '../input/default-uri.ts';
import { withContentFlags } from '../input/event-filters.ts';
import { wholeNumber } from '../input/option-values.ts';
import { readValue, STDIN } from '../input/read-input.ts';
import { readUri, SCOPE_OR_FLEET } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { type OutputFlags, print, tell } from '../terminal/output.ts';
import { printTable } from '../terminal/table.ts';
import { WEBHOOK_COLUMNS } from '../views/webhooks.ts';

interface AddFlags extends WriteFlags, NonNullable<AddWebhook['filters']> {
  readonly after?: number;
}

export function addWebhookCommands(program: CliCommand): void {
  const webhook = program.group('webhook', "Post a scope's events to other services");

  withContentFlags(
    withReason(
      webhook.leaf(
        'add [uri] [url]',
        'Add a webhook, and print its signing secret this once. A URL left out is asked for, or read from stdin',
        'webhook add pxt://acme https://hooks.example.com/outfall --type secrets.changed,restart.failed',
      ),
    ),
  )
    .option('--after <position>', 'start after this position (default: from now)', wholeNumber(0))
    .action(add);
  webhook
    .leaf(
      'list [uri]',
      'List the webhooks in a scope, and whether their receivers keep up',
      'webhook list pxt://acme',
    )
    .action(list);
  withDeletionFlags(
    webhook.leaf(
      'remove [uri] [id]',
      'Remove a webhook, and erase its URL and secret',
      'webhook remove pxt://acme ID',
    ),
  ).action(remove);
  withReason(
    webhook.leaf(
      'replay [uri] [id]',
      'Send again from a position, or skip ahead to it',
      'webhook replay pxt://acme ID --after 120',
    ),
  )
    .requiredOption(
      '--after <position>',
      'go on with the events after this one; 0 is the beginning',
      wholeNumber(0),
    )
    .action(replay);
}

async function add(first: string | undefined, second: string | undefined, flags: AddFlags): Promise<void> {
  const [scope, given] = await uriAndOptionalWord([first, second], 'URL', SCOPE_OR_FLEET);
  const client = await connect();
  const url = given === undefined || given === STDIN ? await readValue('URL') : given;
  const { type, database, key, backend, actor, after, reason } = flags;
  const added = await client.addWebhook(scope, {
    url,
    filters: { type, database, key, backend, actor },
    after,
    reason,
  });
  print(flags, added, () => [added.secret]);
  tell(
    `Added the webhook ${added.id} from ${scope} to ${added.origin}. Keep its signing secret now: it is not shown again.`,
  );
}

async function list(given: string | undefined, flags: OutputFlags): Promise<void> {
  const named = given === undefined ? undefined : readUri(given, SCOPE_OR_FLEET);
  const client = await connect();
  printTable(
    flags,
    await collect(client.webhooks(named ?? (await client.me()).scope)),
    WEBHOOK_COLUMNS,
    'No webhooks yet. Add one with "outfall webhook add".',
  );
}

async function remove(
  first: string | undefined,
  second: string | undefined,
  flags: DeletionFlags,
): Promise<void> {
  const [scope, id] = await scopeAndId(first, second);
  const client = await connect();
  if (flags.dryRun || !flags.yes) {
    const webhook = (await collect(client.webhooks(scope))).find((other) => other.id === id);
    if (!webhook) throw new Failure(`There is no such webhook. See "outfall webhook list ${scope}".`);
    const plan = `This ends the webhook from ${webhook.scope} to ${webhook.origin}, and erases its URL and secret.`;
    if (flags.dryRun) return print(flags, webhook, () => [plan]);
    tell(plan);
    await requireApproval('Remove it?');
  }
  printAccepted(
    flags,
    await client.removeWebhook(scope, id, { reason: flags.reason }),
    'Removed the webhook',
  );
}

async function replay(
  first: string | undefined,
  second: string | undefined,
  flags: WriteFlags & { readonly after: number },
): Promise<void> {
  const [scope, id] = await scopeAndId(first, second);
  const { after, reason } = flags;
  const accepted = await (await connect()).replayWebhook(scope, id, after, { reason });
  printAccepted(flags, accepted, `The webhook goes on with the events after ${after}`);
}

async function scopeAndId(first?: string, second?: string): Promise<[scope: string, id: string]> {
  const [scope, id] = await uriAndWord([first, second], 'id from "outfall webhook list"', SCOPE_OR_FLEET);
  return [scope, id.trim().toLowerCase()];
}
