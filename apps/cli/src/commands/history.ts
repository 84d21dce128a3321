import { collect } from '@outfall/client';
import type { CliCommand } from '../cli-command.ts';
import { wholeNumber } from '../input/option-values.ts';
import { defaultDatabase, readUri, SCOPE_OR_FLEET } from '../input/uris.ts';
import { connect } from '../server/connect.ts';
import { hint, type OutputFlags, print } from '../terminal/output.ts';
import { historyLines } from '../views/history.ts';

const MAX_PAGE_EVENTS = 1000;

interface HistoryFlags extends OutputFlags {
  readonly limit: number;
  readonly before?: number;
}

export function addHistoryCommand(program: CliCommand): void {
  program
    .leaf(
      'history [uri]',
      'Show who changed what, and what followed, oldest first',
      'history pxt://acme:orders',
    )
    .option('--limit <count>', 'how many of the newest events', wholeNumber(1, 100_000), 100)
    .option('--before <position>', 'only events before this one', wholeNumber(1))
    .action(history);
}

async function history(given: string | undefined, flags: HistoryFlags): Promise<void> {
  const named = given === undefined ? await defaultDatabase() : readUri(given, SCOPE_OR_FLEET);
  const client = await connect();
  const uri = named ?? (await client.me()).scope;

  const { limit, before } = flags;
  const pageSize = Math.min(limit + 1, MAX_PAGE_EVENTS);
  const newest = await collect(client.history(uri, { before, pageSize }), limit + 1);
  const events = newest.slice(0, limit).reverse();
  print(flags, events, () => historyLines(events));
  if (events.length === 0) hint('No events.');
  if (newest.length > limit) hint(`Earlier events: outfall history ${uri} --before ${events[0]?.position}`);
}
