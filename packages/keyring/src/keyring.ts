import { createHmac, createSecretKey, type KeyObject, randomBytes } from 'node:crypto';
import type { Secret } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { LRUCache } from 'lru-cache';
import { KEY_BYTES, seal, unseal } from './cipher.ts';

/** Organization ids hold no colon, so this cannot be one. */
const DIGEST_KEY = ':digest';

export interface Keyring {
  /** A keyed digest, so that nobody without the key can test a guess. Rotation leaves it alone. */
  digest(purpose: string, text: string): Buffer;
  createDataKey(organizationId: string): Promise<void>;
  /** Nothing once the organization is deleted. */
  dataKey(organizationId: string): Promise<KeyObject | undefined>;
}

/** Fails unless `masterKey` is the one that this database was first opened with. */
export async function openKeyring(db: Db, masterKey: Secret): Promise<Keyring> {
  const master = createSecretKey(masterKey.reveal(), 'base64');
  const masterKeyId = createHmac('sha256', master).update('id').digest('hex').slice(0, 16);

  async function create(name: string): Promise<void> {
    await db
      .insertInto('wrapped_keys')
      .values({ name, master_key_id: masterKeyId, wrapped: seal(master, randomBytes(KEY_BYTES), name) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async function unwrap(name: string): Promise<KeyObject | undefined> {
    const row = await db.selectFrom('wrapped_keys').selectAll().where('name', '=', name).executeTakeFirst();
    if (row && row.master_key_id !== masterKeyId) {
      throw new Error('OUTFALL_MASTER_KEY is not the key that this database is encrypted with.');
    }
    return row && createSecretKey(unseal(master, row.wrapped, name));
  }

  await create(DIGEST_KEY);
  const digestKey = await unwrap(DIGEST_KEY);
  if (!digestKey) throw new Error('The digest key is missing from the database.');
  const dataKeys = new LRUCache<string, KeyObject>({
    max: 20_000,
    fetchMethod: unwrap,
    ignoreFetchAbort: true,
  });

  return {
    digest: (purpose, text) => createHmac('sha256', digestKey).update(`${purpose}\0${text}`).digest(),
    createDataKey: create,
    dataKey: async (organizationId) => dataKeys.get(organizationId) ?? dataKeys.fetch(organizationId),
  };
}
