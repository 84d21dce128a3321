import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eventSchema, Secret } from '@outfall/domain';
import { connectServer, openEmbedded } from '@outfall/postgres';
import { available } from '@outfall/testkit/parts';
import { createDatabase } from '@outfall/testkit/postgres';
import { scratchFolder } from '@outfall/testkit/server-process';
import { sql } from 'kysely';
import { pino } from 'pino';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Outfall, SERVICES, STACKS } from './fixtures/outfall.ts';
import { rebuild } from './fixtures/rebuild.ts';

// Installations hold data like this for good. Never edit a released fixture to make this pass.
const FOLDER = join(import.meta.dirname, 'fixtures', 'data');
const RELEASES = readdirSync(FOLDER).flatMap((name) => /^(.+)\.sql$/.exec(name)?.[1] ?? []);

/** Answers with the settings that lead to it. */
async function restore(stack, dump) {
  const dataDir = await scratchFolder('data');
  const url = stack === 'postgres' ? (await createDatabase()).url : undefined;
  const postgres = url
    ? connectServer(new Secret(url), pino({ level: 'silent' }))
    : await openEmbedded(join(dataDir, 'database'));
  await sql.raw(dump).execute(postgres.db).finally(postgres.close);
  return { OUTFALL_DATA_DIR: dataDir, OUTFALL_DATABASE_URL: url };
}

describe.for(RELEASES)('the data of release %s', (release) => {
  for (const stack of ['embedded', 'postgres']) {
    test.skipIf(!STACKS[stack].parts.every(available))(
      `opens on ${stack}`,
      { timeout: 120_000 },
      async () => {
        const read = (extension) => readFile(join(FOLDER, `${release}.${extension}`), 'utf8');
        const { masterKey, checkpoint, database, token, revokedToken, values, earlier } = JSON.parse(
          await read('json'),
        );
        const env = { ...(await restore(stack, await read('sql'))), OUTFALL_MASTER_KEY: masterKey };
        expect(await new Outfall().cli(['recover', '--yes'], { env })).toMatchObject({ status: 0 });
        // The webhook's address is not this test's to call.
        const groups = [SERVICES.filter((name) => name !== 'notifier')];
        const outfall = await Outfall.start({ stack: 'embedded', env, groups });
        outfall.dataDir = env.OUTFALL_DATA_DIR;
        onTestFinished(() => outfall.stop('SIGKILL'));

        const { position, digest } = checkpoint;
        const verified = await outfall.get('pxt://', `/audit/verify?position=${position}&digest=${digest}`);
        expect(verified).toMatchObject({ ok: true });
        for (const event of await outfall.history('pxt://')) expect(eventSchema.parse(event)).toEqual(event);
        // No command is needed: the dump holds a save that has yet to be applied.
        expect((await outfall.pod(database)).env).toMatchObject(values);
        expect(new Set(Object.values(await rebuild(outfall, { check: true })))).toEqual(new Set([0]));

        await outfall.post(database, '/restore', { to: earlier.position }, { token });
        expect((await outfall.pod(database)).env).toMatchObject(earlier.values);
        await expect(outfall.get(database, '', { token: revokedToken })).rejects.toThrow('401');
      },
    );
  }
});
