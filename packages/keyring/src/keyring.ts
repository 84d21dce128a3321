import { createHmac, type KeyObject } from 'node:crypto';
import type { Db } from '@outfall/migrations';
import { LRUCache } from 'lru-cache';
import { DIGEST_KEY, type MasterKeySource, type Rotation, WrappedKeys } from './wrapped-keys.ts';

export interface Keyring {
  /** A keyed digest, so that nobody without the key can test a guess. Rotation leaves it alone. */
  digest(purpose: string, text: string): Buffer;
  createDataKey(organizationId: string): Promise<void>;
  /** Nothing once the organization is deleted. */
  dataKey(organizationId: string): Promise<KeyObject | undefined>;
  rotate(): Promise<Rotation>;
}

/** Fails unless the source has every master key that this database's keys are wrapped under. */
export async function openKeyring(db: Db, source: MasterKeySource): Promise<Keyring> {
  const wrapped = new WrappedKeys(db, source);
  await wrapped.open();
  const digestKey = await wrapped.unwrap(DIGEST_KEY);
  if (!digestKey) throw new Error('The digest key is missing from the database.');
  const dataKeys = new LRUCache<string, KeyObject>({
    max: 20_000,
    fetchMethod: (name) => wrapped.unwrap(name),
    ignoreFetchAbort: true,
  });

  return {
    digest: (purpose, text) => createHmac('sha256', digestKey).update(`${purpose}\0${text}`).digest(),
    createDataKey: (organizationId) => wrapped.create(organizationId),
    dataKey: async (organizationId) => dataKeys.get(organizationId) ?? dataKeys.fetch(organizationId),
    rotate: () => wrapped.rotate(),
  };
}
