import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Accepted } from '@outfall/contract';
import type { Bench } from './bench.ts';
import { type Target, targetsOf } from './contenders/contender.ts';
import { type Outfall, startOutfall } from './contenders/outfall.ts';
import { query } from './contenders/query.ts';
import { figure, median, printColumns, quantile, repeat, spread } from './report.ts';

const LARGE = '/v1/orgs/org0/secrets';
/** They take turns, so that each save has a restart of its own and none is merged with the next. */
const SMALL_TENANTS = Array.from({ length: 50 }, (_, n) => ({ organization: `small${n}`, database: 'only' }));
const PAUSE_MS = 100;

const LAYOUTS = { 'One process': false, 'A process for each service': true };

/** From a save to its effects, over Kafka and with no quiet period, by the times in the log. */
export async function restarts(bench: Bench): Promise<void> {
  const columns = new Map<string, Map<string, string>>();
  for (const [layout, apart] of Object.entries(LAYOUTS).filter(([name]) => bench.wanted(name))) {
    for (const databases of [1000, 10_000]) {
      columns.set(`${layout}, ${figure(databases)} workloads`, await measure(bench, apart, databases));
    }
  }
  printColumns('Restarts, on the `files` runtime', columns);
}

async function measure(bench: Bench, apart: boolean, databases: number): Promise<Map<string, string>> {
  const databaseUrl = await bench.database();
  const env = { OUTFALL_DEBOUNCE_MS: '0' };
  const outfall = await startOutfall({ databaseUrl, brokers: await bench.brokers(), apart, env });
  await outfall.create([...targetsOf(1, databases), ...SMALL_TENANTS]);
  await outfall.quiet?.();

  const alone = (await repeat(300, (turn) => saveSmall(outfall, turn))).slice(100);
  const fanOuts = await repeat(Math.min(bench.rounds, 3), async () => {
    const position = await save(outfall, LARGE);
    await untilRolledOut(outfall, position);
    return position;
  });
  const during: number[] = [];
  let rolling = true;
  const rollout = untilRolledOut(outfall, await save(outfall, LARGE)).finally(() => {
    rolling = false;
  });
  while (rolling) during.push(await saveSmall(outfall, during.length));
  await rollout;
  await outfall.quiet?.();
  await outfall.stop();

  const latency = async (saves: readonly number[]): Promise<string> => {
    const delaysMs = await lastEffectMs(databaseUrl, 'restart.sent', saves);
    return `${figure(median(delaysMs))}, ${figure(quantile(delaysMs, 0.99))}`;
  };
  const seconds = async (type: string): Promise<string> =>
    spread((await lastEffectMs(databaseUrl, type, fanOuts)).map((ms) => ms / 1000));
  return new Map([
    ['A save to its restart sent: median and p99, ms', await latency(alone)],
    ["The same during another tenant's rollout", await latency(during)],
    ["An organization's save to every config published, s", await seconds('config.published')],
    ['The same to every restart completed, s', await seconds('restart.completed')],
  ]);
}

/** It polls the status, as `outfall secret set --wait` would. */
function untilRolledOut(outfall: Outfall, position: number): Promise<unknown> {
  return outfall.until(({ applied }) => applied >= position);
}

function saveSmall(outfall: Outfall, turn: number): Promise<number> {
  const { organization, database } = SMALL_TENANTS[turn % SMALL_TENANTS.length] as Target;
  return save(outfall, `/v1/orgs/${organization}/dbs/${database}/secrets`);
}

async function save(outfall: Outfall, path: string): Promise<number> {
  const { position } = await outfall.call<Accepted>('PATCH', path, { set: { VALUE: randomUUID() } });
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
