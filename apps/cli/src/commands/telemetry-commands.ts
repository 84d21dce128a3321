import type { TelemetryOptions, TelemetryPage } from '@outfall/client';
import { InvalidArgumentError } from 'commander';
import type { CliCommand } from '../cli-command.ts';
import { durationMs, wholeNumber } from '../input/option-values.ts';
import { hint, type OutputFlags, print, warn } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';
import { logLines, SPAN_COLUMNS, traceLines } from '../views/telemetry.ts';
import type { WorkloadKind } from './workload-kind.ts';

const DEFAULT_TAIL = 200;
const MAX_TAIL = 10_000;

type TelemetryFlags = OutputFlags & TelemetryOptions;

export function addTelemetryCommands(
  leaf: (name: string, summary: string, exampleFlags: string) => CliCommand,
  kind: WorkloadKind,
): void {
  withWindow(leaf('logs', 'Print the log records that the built-in backend kept', ' --since 10m')).action(
    async (given: string | undefined, flags: TelemetryFlags) => {
      const [client, uri] = await kind.find(given);
      const query = queryOf(flags);
      const page = await client.logs(uri, query);
      print(flags, page.items, () => logLines(page.items));
      remarkOn(page, query.tail, 'log records');
    },
  );

  withWindow(leaf('spans', 'Print the spans that the built-in backend kept', ' --since 1d --tail 50')).action(
    async (given: string | undefined, flags: TelemetryFlags) => {
      const [client, uri] = await kind.find(given);
      const query = queryOf(flags);
      const page = await client.spans(uri, query);
      print(flags, page.items, () =>
        flags.trace ? traceLines(page.items) : table(page.items, SPAN_COLUMNS),
      );
      remarkOn(page, query.tail, 'spans');
      if (page.items.length === 0) hint('Errors and slow traces are always kept, and the rest are sampled.');
      else if (!flags.trace && !flags.json) hint('--trace ID prints one trace as a tree.');
    },
  );
}

function withWindow(command: CliCommand): CliCommand {
  return command
    .option('--since <duration>', 'how far back, such as 30s, 10m, 1h or 2d (default: 1h)', checkDuration)
    .option(
      '--tail <count>',
      'how many of the newest (default: 200, or all of a trace)',
      wholeNumber(1, MAX_TAIL),
    )
    .option('--trace <id>', 'only this trace', checkTraceId);
}

function queryOf({ since, tail, trace }: TelemetryFlags): TelemetryOptions & { tail: number } {
  // The newest 200 spans of a longer trace would leave out its root.
  return { since, trace, tail: tail ?? (trace ? MAX_TAIL : DEFAULT_TAIL) };
}

function remarkOn({ items, since, notice }: TelemetryPage<unknown>, tail: number, what: string): void {
  if (notice) warn(notice);
  if (items.length === 0) hint(`No ${what} since ${since}.`);
  if (items.length === tail)
    hint(`These are the newest ${tail}, and there may be more. --tail takes up to ${MAX_TAIL}.`);
}

function checkDuration(text: string): string {
  durationMs(text);
  return text;
}

function checkTraceId(text: string): string {
  if (/^[0-9a-f]{32}$/.test(text.trim())) return text.trim();
  throw new InvalidArgumentError('Give 32 lowercase hex digits.');
}
