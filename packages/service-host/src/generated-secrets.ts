import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DATA_FILES, flush, replaceFile, tolerating } from '@outfall/disk';
import { Secret } from '@outfall/domain';
import type { MasterKeySource } from '@outfall/keyring';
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
  return settings.operatorToken ?? ((await readOrGenerate(settings, 'operatorToken'))[0] as Secret);
}

export async function masterKeysOf(settings: Settings): Promise<MasterKeySource> {
  const { masterKey, previousMasterKey } = settings;
  if (masterKey) return { newest: masterKey, previous: previousMasterKey ? [previousMasterKey] : [] };
  const [newest, ...previous] = await readOrGenerate(settings, 'masterKey');
  return { newest: newest as Secret, previous, store: (keys) => store(settings, 'masterKey', keys) };
}

/** One per line, made on first use. Only the holder of the data folder's lock may call it. */
async function readOrGenerate(settings: Settings, kind: ServerSecret): Promise<Secret[]> {
  const stored = await tolerating(readFile(join(settings.dataDir, DATA_FILES[kind]), 'utf8'), 'ENOENT');
  if (stored?.trim())
    return stored
      .trim()
      .split(/\s*\n\s*/)
      .map((line) => new Secret(line));
  const generated = [new Secret(randomBytes(32).toString(KINDS[kind].encoding))];
  await store(settings, kind, generated);
  return generated;
}

async function store({ dataDir }: Settings, kind: ServerSecret, secrets: readonly Secret[]): Promise<void> {
  const text = secrets.map((secret) => `${secret.reveal()}\n`).join('');
  await replaceFile(join(dataDir, DATA_FILES[kind]), text, { flush: true });
  await flush(dataDir);
}
