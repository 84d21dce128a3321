import { setTimeout as sleep } from 'node:timers/promises';
import type { Accepted } from '@outfall/contract';
import type { Bench } from './bench.ts';
import { targetsOf } from './contenders/contender.ts';
import { type Outfall, startOutfall } from './contenders/outfall.ts';
import { query } from './contenders/query.ts';
import { figure, median, printTable, quantile, repeat, spread } from './report.ts';

const SMALL = '/v1/orgs/small/dbs/only/secrets';
const PAUSE_MS = 100;

/** From a save to its effects, over Kafka and with no quiet period, by the times in the log. */
export async function restarts(bench: Bench): Promise<void> {
  const rows: string[][] = [];
  for (const databases of [1000, 10_000]) {
    const databaseUrl = await bench.database();
    const outfall = await startOutfall({
      databaseUrl,
      brokers: await bench.brokers(),
      env: { OUTFALL_DEBOUNCE_MS: '0' },
    });
    await outfall.create([...targetsOf(1, databases), { organization: 'small', database: 'only' }]);
    await outfall.quiet?.();
    const delaysMs = (type: string, positions: readonly number[]): Promise<number[]> =>
      lastEffectMs(databaseUrl, type, positions);
    const latency = (values: readonly number[]): string =>
      `median ${figure(median(values))}, p99 ${figure(quantile(values, 0.99))}`;

    if (databases === 1000) {
      const alone = await repeat(300, (index) => save(outfall, SMALL, index));
      await outfall.quiet?.();
      rows.push(['Save to restart sent, ms', latency(await delaysMs('restart.sent', alone.slice(100)))]);
    }
    const during: number[] = [];
    const fanOuts = await repeat(Math.min(bench.rounds, 3), async (round) => {
      const position = await save(outfall, '/v1/orgs/org0/secrets', round);
      let settled = false;
      const quiet = outfall
        .until(({ applied }) => applied >= position)
        .then(() => {
          settled = true;
        });
      while (!settled) during.push(await save(outfall, SMALL, `during ${during.length}`));
      await quiet;
      return position;
    });
    await outfall.quiet?.();
    const seconds = async (type: string): Promise<string> =>
      spread((await delaysMs(type, fanOuts)).map((ms) => ms / 1000));
    rows.push(
      [`One change to ${figure(databases)} configs published, s`, await seconds('config.published')],
      [`The same to ${figure(databases)} restarts completed, s`, await seconds('restart.completed')],
      [
        "A small tenant's save to restart sent meanwhile, ms",
        latency(await delaysMs('restart.sent', during)),
      ],
    );
    await outfall.stop();
  }
  printTable('Restarts, on the `files` runtime', ['Work', 'Time'], rows);
}

async function save(outfall: Outfall, path: string, value: unknown): Promise<number> {
  const { position } = await outfall.call<Accepted>('PATCH', path, { set: { VALUE: `${value}` } });
  await sleep(PAUSE_MS);
  return position;
}

export async function lastEffectMs(
  databaseUrl: string,
  type: string,
  positions: readonly number[],
): Promise<number[]> {
  const rows = await query<{ ms: string }>(
    databaseUrl,
    `select extract(epoch from max(effect.time) - command.time) * 1000 as ms
    from events command join events effect on effect.effect_key is not null
      and (effect.data -> 'causes')::jsonb @> to_jsonb(array[command.position])
    where command.position in (${positions}) and effect.type = 'outfall.${type}.v1'
    group by command.position`,
  );
  return rows.map(({ ms }) => Number(ms));
}
