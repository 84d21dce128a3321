import { anyMoves, play, WORKLOAD } from '@outfall/domain/life.fixture';
import { effectKeyOf } from '@outfall/event-store';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { queryCost } from '@outfall/testkit/query-cost';
import * as fc from 'fast-check';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { readDestinations, saveStatuses } from './index.ts';

const postgres = useDatabase();
let head = 0;
const timeOf = (position) => new Date(position * 1000);

/** Each revision sends to a host of its name. A workload's events, with a command before each resolution. */
function* eventsOf(workload, moves) {
  const life = play(moves);
  const positions = new Map();
  for (const [index, { type, data }] of life.effects.entries()) {
    if (!positions.has(data.asOf)) {
      const command = positions.size === 0 ? 'service.created' : 'restart.requested';
      positions.set(data.asOf, head + 1);
      yield { type: `outfall.${command}.v1`, data: { ...workload, workloadId: workload.id } };
    }
    const host = life.effects[index + 1]?.data.inputs ?? 'unpublished';
    const backends = [{ name: 'X', targets: { logs: `https://${host}/v1/logs` } }];
    const effect = { type, data: { ...data, workload, backends, asOf: positions.get(data.asOf) } };
    yield { ...effect, effect_key: effectKeyOf(effect) };
  }
}

/** Logs the lives of an organization's workloads, two to a database, side by side and one event a second. */
async function record(organizationId, lives) {
  const workloads = lives.map((_, n) => ({
    ...WORKLOAD,
    id: `${organizationId}-${n}`,
    organizationId,
    databaseId: `${organizationId}-db${n >> 1}`,
  }));
  const turns = workloads.map((workload, n) => [workload, eventsOf(workload, lives[n])]);
  const rows = [];
  for (const [workload, events] of turns) {
    const { value } = events.next();
    if (!value) continue;
    const [position, { databaseId }] = [++head, workload];
    const place = { organization_id: organizationId, scope_id: databaseId, stream: databaseId };
    const rest = { version: position, epoch: 1, subject: '', actor: '', hash: '' };
    rows.push({ position, time: timeOf(position), ...place, ...rest, ...value });
    turns.push([workload, events]);
  }
  const { db } = postgres;
  await sql`insert into events select * from json_populate_recordset(null::events, ${JSON.stringify(rows)})`.execute(
    db,
  );
  await sql`update log_head set position = ${head}`.execute(db);
  await saveStatuses(
    db,
    workloads.map((workload, n) => ({ ...play(lives[n]).status, workload })),
  );
}

test('a period has the destinations that the whole history gives it', async () => {
  const scope = { organizationId: 'varied' };
  const first = head;
  await record('varied', await fc.sample(anyMoves, { seed: 3, numRuns: 60 }));
  const shown = (destinations) =>
    destinations
      .map((one) => `${one.workload.id} ${one.host} ${one.from} ${one.to} ${one.confirmed} ${one.asOf}`)
      .sort();
  const all = await readDestinations(postgres.db, scope, {});
  expect(all.length).toBeGreaterThan(30);

  for (let step = 0; step <= 12; step++) {
    const since = timeOf(first + Math.round(((head + 1 - first) * step) / 12));
    const expected = all
      .filter(({ to }) => to === null || new Date(to) >= since)
      .map((one) => (new Date(one.from) < since ? { ...one, from: null, asOf: null } : one));

    expect(shown(await readDestinations(postgres.db, scope, { since }))).toEqual(shown(expected));
  }
});

test('a short period reads little of a long history, whatever has been idle or stopped since its start', async () => {
  const up = ['admit', 'end completed'];
  const busy = [...up, ...Array.from({ length: 400 }, () => ['restart', ...up]).flat()];
  await record('long', [busy, [...up, 'stop', 'retreat', 'end completed'], up]);
  await sql`analyze`.execute(postgres.db);

  const cost = await queryCost(postgres.db, (db) =>
    readDestinations(db, { organizationId: 'long' }, { since: timeOf(head - 10) }),
  );

  expect(cost.result).toMatchObject([
    { workload: { id: 'long-2' }, host: 'a', from: null, to: null },
    { workload: { id: 'long-0' }, host: 'a', from: null, to: null },
  ]);
  expect(cost.rows, `${cost.indexes} ${cost.scanned}`).toBeLessThan(600);
});
