import type { EventFilters } from '@outfall/client';
import { parseTime } from '@outfall/domain';
import { shellWord } from '@outfall/wording';
import { InvalidArgumentError } from 'commander';
import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { time } from './points.ts';

const FILTERS = ['database', 'key', 'backend', 'actor', 'type', 'since', 'until'] as const;

export function withPeriodFlags(command: CliCommand): CliCommand {
  return command
    .option('--since <time>', 'from a time, a date in UTC, or an age such as 2d', time)
    .option('--until <time>', 'up to one; a date includes that day', time);
}

/** The filters that a webhook takes too. */
export function withContentFlags(command: CliCommand): CliCommand {
  return command
    .option('--database <name>', "only one database's events", once)
    .option('--key <key>', 'only saves and erasures of this key', once)
    .option('--backend <name>', "only those of this backend's keys", once)
    .option('--actor <actor>', "only events by the operator, a token's name or a service", once)
    .option('--type <types>', 'only these, comma-separated; "restart" stands for all that start so', joined);
}

export function withFilterFlags(command: CliCommand): CliCommand {
  return withPeriodFlags(withContentFlags(command));
}

export function filtersOf(flags: EventFilters): EventFilters {
  const now = new Date();
  const [since, until] = [parseTime(flags.since ?? '', now), parseTime(flags.until ?? '', now, 'end')];
  if (since && until && since > until) throw new UsageError('--since is later than --until. Swap them.');
  return Object.fromEntries(
    FILTERS.flatMap((name) => (flags[name] === undefined ? [] : [[name, flags[name]]])),
  );
}

/** The same filters, as a shell takes them. */
export function filterWords(flags: EventFilters): string[] {
  return Object.entries(filtersOf(flags)).flatMap(([name, value]) => [`--${name}`, shellWord(value)]);
}

/** Keeping only the last of two would pass half of an answer off as all of it. */
function once(text: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError('Give it once.');
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text.trim();
}

function joined(text: string, earlier?: string): string {
  return earlier === undefined ? text : `${earlier},${text}`;
}
