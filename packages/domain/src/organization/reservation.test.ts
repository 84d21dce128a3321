import { expect, test } from 'vitest';
import { evolve } from './evolve.ts';
import { createDatabase, createOrganization } from './lifecycle.ts';
import { presumeDatabase } from './reservation.ts';
import { saveSecrets } from './save.ts';
import { fromSnapshot, toSnapshot } from './snapshot.ts';
import { INITIAL_STATE } from './state.ts';

test('a reservation survives a snapshot, and its database adopts it', () => {
  const address = { organization: 'acme', database: 'later' };
  const empty = evolve(INITIAL_STATE, createOrganization(INITIAL_STATE, 'o', { name: 'acme' }), 1);
  const save = { set: [{ key: 'A', bytes: 1 }], unset: [], apply: 'manual' };
  const saved = evolve(
    empty,
    saveSecrets(presumeDatabase(empty, address, 'reserved'), address, save, 2, {}),
    2,
  );

  const loaded = fromSnapshot(JSON.parse(JSON.stringify(toSnapshot(saved))));
  const created = createDatabase(loaded, address, { databaseId: 'fresh', workloadId: 'w' });
  const { databases, reserved } = evolve(loaded, created, 3).organization;

  expect(created.data.databaseId).toBe('reserved');
  expect(databases.get('later')).toMatchObject({ id: 'reserved', version: 3, workloads: [{ held: false }] });
  expect(databases.get('later').secrets.get('A')).toEqual({ version: 2 });
  expect(reserved.size).toBe(0);
});
