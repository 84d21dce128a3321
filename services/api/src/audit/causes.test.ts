import { commandStream } from '@outfall/domain';
import { append } from '@outfall/event-store';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { expect, test } from 'vitest';
import { readCauses } from './causes.ts';

const postgres = useDatabase();

test('causes that one page cannot hold are still named, within the scope', async () => {
  const stream = commandStream('acme');
  const unset = Array.from({ length: 1000 }, (_, n) => `K${n}`.padEnd(256, '_'));
  const data = { set: [], unset, reason: 'Tidy' };
  const save = { stream, type: 'outfall.secrets.changed.v1', subject: 'pxt://acme', actor: 'operator', data };
  const positions = Array.from({ length: 20 }, (_, n) => n + 1);
  await append(postgres.db, [{ stream, drafts: positions.map(() => save) }]);
  const foreign = commandStream('other');
  await append(postgres.db, [{ stream: foreign, drafts: [{ ...save, stream: foreign }] }]);

  const { causes, laterCauses } = await readCauses(postgres.db, { organizationId: 'acme' }, [
    ...positions,
    21,
  ]);

  expect([...causes, ...laterCauses].map(({ position }) => position)).toEqual(positions);
  expect(laterCauses.at(-1)).toMatchObject({ actor: 'operator', reason: 'Tidy' });
});
