import { type Migration, Migrator } from 'kysely/migration';
import * as log from './001-log.ts';
import * as consumers from './002-consumers.ts';
import * as projections from './003-projections.ts';
import * as webhooks from './004-webhooks.ts';
import * as sessions from './005-sessions.ts';
import * as epochs from './006-epochs.ts';
import type { Db } from './schema.ts';

export type { Db, Schema } from './schema.ts';

const MIGRATIONS: Record<string, Migration> = {
  '001-log': log,
  '002-consumers': consumers,
  '003-projections': projections,
  '004-webhooks': webhooks,
  '005-sessions': sessions,
  '006-epochs': epochs,
};

/** Safe when several processes start at once. Answers with the names of the migrations that it ran. */
export async function migrate(db: Db): Promise<string[]> {
  const migrator = new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } });
  const { error, results = [] } = await migrator.migrateToLatest();
  if (error instanceof Error && error.message.startsWith('corrupted migrations')) {
    throw new Error(
      'A newer release of Outfall has migrated this database. Run that release, or restore a backup.',
    );
  }
  if (error) throw error;
  return results.map(({ migrationName }) => migrationName);
}
