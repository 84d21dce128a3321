import { commandStream } from '@outfall/domain';
import { Aggregates, append, readStream } from '@outfall/event-store';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { queryCost } from '@outfall/testkit/query-cost';
import { expect, test } from 'vitest';
import { handleChanges } from './handle-changes.ts';

const DATABASES = 2500;
const postgres = useDatabase();

test('many saves on a large organization reach every workload, and keep their transaction from idling out', async () => {
  const { db } = postgres;
  const stream = commandStream('o');
  const draft = (type, data) => ({ stream, type: `outfall.${type}.v1`, subject: 's', actor: 'a', data });
  const drafts = [
    draft('organization.created', { organizationId: 'o', organization: 'acme', plan: 'pro' }),
    ...Array.from({ length: DATABASES }, (_, n) =>
      draft('database.created', { databaseId: `d${n}`, database: `db${n}`, workloadId: `w${n}` }),
    ),
    ...Array(41).fill(draft('secrets.changed', { set: [{ key: 'A' }], unset: [], apply: 'automatic' })),
  ];
  await append(db, [{ stream, drafts }]);
  const [created, ...saves] = (await readStream(db, stream, DATABASES)).events;
  const aggregates = new Aggregates('projector');
  await aggregates.keep(db, stream, await aggregates.load(db, stream, created.streamversion));
  const handle = ({ streamversion: version, hash }, events) =>
    queryCost(db, (trx) =>
      handleChanges(trx, { worker: 'projector', aggregates, debounceMs: 0 }, [
        { after: { stream, version, hash }, events },
      ]),
    );

  const one = await handle(created, saves.slice(0, 1));
  const forty = await handle(saves[0], saves.slice(1));

  const tasks = await db.selectFrom('tasks').select('payload').execute();
  expect(tasks.map(({ payload }) => payload.map(({ causes }) => causes))).toEqual(
    Array(DATABASES).fill([saves.map(({ position }) => position)]),
  );
  expect(forty.statements - one.statements).toBe(5);
});
