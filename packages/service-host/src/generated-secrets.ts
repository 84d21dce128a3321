import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DATA_FILES, flush, replaceFile, tolerating } from '@outfall/disk';
import { Secret } from '@outfall/domain';
import { SettingError } from './environment.ts';
import type { Settings } from './settings.ts';

const KINDS = {
  masterKey: { variable: 'OUTFALL_MASTER_KEY', encoding: 'base64' },
  operatorToken: { variable: 'OUTFALL_OPERATOR_TOKEN', encoding: 'base64url' },
} as const;

export type ServerSecret = keyof typeof KINDS;

/** Beside a Postgres server nothing is generated, because every replica must have the same one. */
export function checkGiven(settings: Settings, kind: ServerSecret): void {
  if (settings.databaseUrl && !settings[kind]) {
    throw new SettingError(
      `${KINDS[kind].variable} must be set when OUTFALL_DATABASE_URL is. Make one with: openssl rand -base64 32`,
    );
  }
}

/** The setting, else the one in the data folder, made on first use. Call it only while holding the folder's lock. */
export async function givenOrGenerated(settings: Settings, kind: ServerSecret): Promise<Secret> {
  const given = settings[kind];
  if (given) return given;
  const path = join(settings.dataDir, DATA_FILES[kind]);
  const stored = await tolerating(readFile(path, 'utf8'), 'ENOENT');
  if (stored !== undefined) return new Secret(stored.trim());

  const text = randomBytes(32).toString(KINDS[kind].encoding);
  await replaceFile(path, `${text}\n`, { flush: true });
  await flush(settings.dataDir);
  return new Secret(text);
}
