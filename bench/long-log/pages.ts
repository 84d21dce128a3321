import { randomInt } from 'node:crypto';
import type { Outfall } from '../contenders/outfall.ts';
import { figure, median, quantile, timedMs } from '../report.ts';
import { KEY } from './fill.ts';

export const DATABASES = 1000;
export const ORG = '/v1/orgs/org0';

const SAMPLES = 300;
const WARM_UP = 10;
/** A slow read gets fewer samples. */
const BUDGET_MS = 1500;

/** Whatever is rare lies at the log's start, or nowhere. */
const FILTERS = [
  '',
  `key=${KEY}`,
  'key=RARE',
  'backend=GRAFANA',
  'actor=operator',
  'actor=nobody',
  'type=restart',
  'type=database.created',
  'type=secrets.changed&actor=nobody',
  'since=0s',
  'until=1d',
];

const anyDatabase = (): string => `${ORG}/dbs/db${randomInt(DATABASES)}`;

/** The median and p99 of each read, one at a time, by its name. Positions after `settled` have every database. */
export async function timePages(
  outfall: Outfall,
  settled: number,
  head: number,
): Promise<Map<string, string>> {
  const reads = new Map<string, () => string>([
    ['Backends as of a position', () => `${anyDatabase()}/backends?at=${randomInt(settled, head + 1)}`],
    ['Secrets as of a time', () => `${anyDatabase()}/secrets?at=1s`],
  ]);
  const scopes = { database: anyDatabase, organization: () => ORG, fleet: () => '/v1' };
  for (const [name, scope] of Object.entries(scopes)) {
    const own = name === 'database' ? [] : [`database=db${DATABASES / 2}`, 'database=nosuch'];
    for (const filter of [...FILTERS, ...own]) {
      reads.set(`History of the ${name}${filter && `, \`${filter}\``}`, () => `${scope()}/events?${filter}`);
    }
  }

  const results = new Map<string, string>();
  for (const [name, path] of reads) {
    const timesMs: number[] = [];
    const end = performance.now() + BUDGET_MS;
    while (timesMs.length < WARM_UP + SAMPLES && performance.now() < end) {
      timesMs.push(await timedMs(() => outfall.call('GET', path())));
    }
    const warm = timesMs.length > 2 * WARM_UP ? timesMs.slice(WARM_UP) : timesMs;
    results.set(`${name}: median and p99, ms`, `${figure(median(warm))}, ${figure(quantile(warm, 0.99))}`);
  }
  return results;
}
