import { commandStream } from '@outfall/domain';
import { append } from '@outfall/event-store';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { expect, test } from 'vitest';
import { readCauses } from './causes.ts';

const postgres = useDatabase();

test('causes that one page cannot hold are still named', async () => {
  const stream = commandStream('acme');
  const unset = Array.from({ length: 1000 }, (_, n) => `K${n}`.padEnd(256, '_'));
  const data = { set: [], unset, reason: 'Tidy' };
  const save = { stream, type: 'outfall.secrets.changed.v1', subject: 'pxt://acme', actor: 'operator', data };
  const positions = Array.from({ length: 20 }, (_, n) => n + 1);
  await append(postgres.db, [{ stream, drafts: positions.map(() => save) }]);

  const { causes, laterCauses } = await readCauses(postgres.db, { organizationId: 'acme' }, positions);

  expect([...causes, ...laterCauses].map(({ position }) => position)).toEqual(positions);
  expect(laterCauses.at(-1)).toMatchObject({ actor: 'operator', reason: 'Tidy' });
});
