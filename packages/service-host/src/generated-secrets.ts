import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DATA_FILES, flush, replaceFile, tolerating } from '@outfall/disk';
import { Secret } from '@outfall/domain';
import type { MasterKeySource } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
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

export async function operatorTokenOf(settings: Settings): Promise<Secret> {
  return (
    settings.operatorToken ??
    (await read(settings, 'operatorToken'))[0] ??
    generate(settings, 'operatorToken')
  );
}

export async function masterKeysOf(settings: Settings, db: Db): Promise<MasterKeySource> {
  const { masterKey, previousMasterKey } = settings;
  if (masterKey) return { newest: masterKey, previous: previousMasterKey ? [previousMasterKey] : [] };
  const [newest, ...previous] = await read(settings, 'masterKey');
  if (!newest && (await db.selectFrom('wrapped_keys').select('name').limit(1).executeTakeFirst())) {
    throw new SettingError(
      `${pathOf(settings, 'masterKey')} is missing, and this database cannot be read without its key. Put the file back, or set OUTFALL_MASTER_KEY.`,
    );
  }
  return {
    newest: newest ?? (await generate(settings, 'masterKey')),
    previous,
    origin: pathOf(settings, 'masterKey'),
    store: (keys) => store(settings, 'masterKey', keys),
  };
}

/** One per line. */
async function read(settings: Settings, kind: ServerSecret): Promise<Secret[]> {
  const stored = (await tolerating(readFile(pathOf(settings, kind), 'utf8'), 'ENOENT'))?.trim();
  return stored ? stored.split(/\s*\n\s*/).map((line) => new Secret(line)) : [];
}

/** Only the holder of the data folder's lock may call it. */
async function generate(settings: Settings, kind: ServerSecret): Promise<Secret> {
  const secret = new Secret(randomBytes(32).toString(KINDS[kind].encoding));
  await store(settings, kind, [secret]);
  return secret;
}

function pathOf({ dataDir }: Settings, kind: ServerSecret): string {
  return join(dataDir, DATA_FILES[kind]);
}

async function store(settings: Settings, kind: ServerSecret, secrets: readonly Secret[]): Promise<void> {
  const text = secrets.map((secret) => `${secret.reveal()}\n`).join('');
  await replaceFile(pathOf(settings, kind), text, { flush: true });
  await flush(settings.dataDir);
}
