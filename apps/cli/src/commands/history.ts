import { collect, type Event, type EventFilters, type OutfallClient } from '@outfall/client';
import { parseDuration } from '@outfall/domain';
import { Option } from 'commander';
import type { CliCommand } from '../cli-command.ts';
import { filtersOf, filterWords, withFilterFlags } from '../input/event-filters.ts';
import { wholeNumber } from '../input/option-values.ts';
import { historyScope } from '../remote/history-scope.ts';
import { hint, type OutputFlags, print, printEach, readerLeft, warn } from '../terminal/output.ts';
import { historyLines } from '../views/history.ts';

const MAX_PAGE_EVENTS = 1000;

interface HistoryFlags extends OutputFlags, EventFilters {
  readonly limit: number;
  readonly before?: number;
  readonly follow?: boolean;
}

export function addHistoryCommand(program: CliCommand): void {
  withFilterFlags(
    program.leaf(
      'history [uri]',
      'Show who changed what, and what followed, oldest first',
      'history pxt://acme:orders --backend grafana --since 2d',
      'history pxt://acme --type secrets.changed,restart.failed --follow',
    ),
  )
    .option('--limit <count>', 'how many of the newest events', wholeNumber(1, 100_000), 100)
    .option('--before <position>', 'only events before this one', wholeNumber(1))
    .addOption(
      new Option('-f, --follow', 'go on with new events; with --json, one to a line').conflicts([
        'before',
        'until',
      ]),
    )
    .action(history);
}

async function history(given: string | undefined, flags: HistoryFlags): Promise<void> {
  const [client, uri] = await historyScope(given);
  if (flags.follow) return follow(client, uri, flags);
  const { events, earlier } = await backlog(client, uri, flags);
  print(flags, events, () => historyLines(events));
  if (events.length === 0) hint('No events.');
  if (earlier) hint(earlier);
}

async function backlog(
  client: OutfallClient,
  uri: string,
  flags: HistoryFlags,
): Promise<{ events: Event[]; earlier?: string }> {
  const { limit, before } = flags;
  const pageSize = Math.min(limit + 1, MAX_PAGE_EVENTS);
  const newest = await collect(client.history(uri, { ...filtersOf(flags), before, pageSize }), limit + 1);
  const events = newest.slice(0, limit).reverse();
  if (newest.length <= limit) return { events };
  const words = [uri, ...filterWords(flags), '--before', events[0]?.position];
  return { events, earlier: `Earlier events: outfall history ${words.join(' ')}` };
}

/** The stream opens first and the backlog ends where it starts, so no event is missed or shown twice. */
async function follow(client: OutfallClient, uri: string, flags: HistoryFlags): Promise<void> {
  let state: 'opening' | 'live' | 'broken' = 'opening';
  const messages = client.follow(uri, {
    ...filtersOf(flags),
    // An age is measured anew at each reconnection, and would drop the events of a longer break.
    since: parseDuration(flags.since ?? '') === undefined ? flags.since : undefined,
    signal: readerLeft(),
    onOutage(error) {
      if (state === 'opening') throw error;
      if (state === 'live') warn(`${error.detail} Connecting again; nothing will be missed.`);
      state = 'broken';
    },
  });

  for await (const message of messages) {
    const { position } = message.checkpoint;
    if (message.kind === 'event') {
      await printEach(flags, [message.event], historyLines);
    } else if (message.kind === 'rewind') {
      warn(`The log was restored from a backup. The events above that follow position ${position} are gone.`);
    } else if (state === 'opening') {
      const { events, earlier } = await backlog(client, uri, { ...flags, before: position + 1 });
      if (earlier) hint(earlier);
      await printEach(flags, events, historyLines);
      hint(`Following ${uri}. Ctrl-C ends it.`);
    }
    state = 'live';
  }
}
