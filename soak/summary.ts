import type { Evidence } from './checks/evidence.ts';
import type { Resumption } from './resumption.ts';
import type { Weathered } from './soak.ts';

const TARGET_MS = 10_000;

export function describeStorm({ name, struck, resumption }: Weathered): string {
  const stages = Object.entries(resumption).map(([stage, ms]) => `${stage} ${seconds(ms)}`);
  const kinds = name === struck[0] ? '' : ` (${[...new Set(struck)].join('; ')})`;
  return `${name}: ${struck.length} faults, then ${stages.join(', ')}${kinds}`;
}

export function summarize(storms: readonly Weathered[], { record, log, sightings }: Evidence): string {
  const struck = storms.flatMap((storm) => storm.struck);
  const names = [...new Set([...struck, ...storms.map(({ name }) => name)])].sort();
  const rows = names.map((name) => {
    const times = storms.filter((storm) => storm.name === name).map(({ resumption }) => slowest(resumption));
    times.sort((a, b) => a - b);
    const figures = [times[Math.floor(times.length / 2)], times.at(-1)].map((ms) => (ms ? seconds(ms) : ''));
    return [name, count(struck, (one) => one === name) || '', times.length, ...figures];
  });
  const header = ['Fault', 'Struck', 'Storms', 'Resumed, median', 'Slowest'];
  const outcomes = (['acknowledged', 'refused', 'unknown'] as const).map(
    (is) => `${count(record, ({ outcome }) => outcome.is === is)} ${is}`,
  );
  const completed = count(log, ({ type }) => /start\.completed/.test(type));
  const seen = count(sightings, ({ launch, settledAt }) => launch !== undefined && settledAt === undefined);
  const late = count(storms, ({ resumption }) => slowest(resumption) > TARGET_MS);

  return [
    ...[header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`),
    '',
    `${struck.length} faults in ${storms.length} storms. After ${late}, work took over ${seconds(TARGET_MS)} to resume.`,
    `Writes: ${outcomes.join(', ')}; ${count(record, ({ statuses }) => statuses.length > 1)} were repeated.`,
    `${log.length} events, with ${completed} completed starts and restarts. The pods were seen to make ${seen}.`,
  ].join('\n');
}

function slowest(resumption: Resumption): number {
  return Math.max(...Object.values(resumption));
}

function count<Item>(items: readonly Item[], counts: (item: Item) => boolean): number {
  return items.filter(counts).length;
}

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}
