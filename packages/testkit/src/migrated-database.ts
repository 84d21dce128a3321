import { Secret } from '@outfall/domain';
import { migrate, type Schema } from '@outfall/migrations';
import { connectServer, openEmbedded, type Postgres } from '@outfall/postgres';
import { afterAll, beforeAll, describe } from 'vitest';
import { available } from './parts.ts';
import { createDatabase } from './postgres.ts';
import { recordedLog } from './recorded-log.ts';
import { scratchFolder } from './server-process.ts';

type Kind = 'embedded' | 'server';

/** An empty database with Outfall's tables, for the suite that calls it. By default, the quickest to start. */
export function useDatabase(kind: Kind = available('postgres') ? 'server' : 'embedded'): Postgres<Schema> {
  const postgres = {} as Postgres<Schema>;
  beforeAll(async () => {
    const opened =
      kind === 'embedded'
        ? await openEmbedded<Schema>(await scratchFolder('embedded'))
        : connectServer<Schema>(new Secret((await createDatabase()).url), recordedLog().logger);
    await migrate(Object.assign(postgres, opened).db);
  });
  afterAll(() => postgres.close());
  return postgres;
}

export function onBothDatabases(suite: (postgres: Postgres<Schema>) => void): void {
  describe('on the embedded database', () => suite(useDatabase('embedded')));
  describe.skipIf(!available('postgres'))('on a Postgres server', () => suite(useDatabase('server')));
}
