import type { Secret } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import type { Keyring } from './keyring.ts';
import { encryptValue, readValues, type ValueRef, valueDigest, valueId } from './values.ts';

/** Names the data key of the fleet's webhooks. Organization ids hold no colon, so this cannot be one. */
const FLEET_KEY = ':fleet';

export interface WebhookSecrets {
  readonly url: Secret;
  readonly secret: Secret;
}

interface Owned {
  readonly id: string;
  readonly organizationId?: string;
}

/** The values of a scope that has the webhook's id, which is how they are erased. Nothing if its organization is gone. */
export async function encryptWebhookSecrets(
  keyring: Keyring,
  { id, organizationId = FLEET_KEY }: Owned,
  secrets: WebhookSecrets,
): Promise<(ValueRef & { digest: string; ciphertext: string })[] | undefined> {
  if (organizationId === FLEET_KEY) await keyring.createDataKey(FLEET_KEY);
  const dataKey = await keyring.dataKey(organizationId);
  if (!dataKey) return undefined;
  return (['url', 'secret'] as const).map((key) => ({
    ...refOf(id, key),
    digest: valueDigest(keyring, id, key, secrets[key]),
    ciphertext: encryptValue(dataKey, refOf(id, key), secrets[key]),
  }));
}

/** Nothing once the webhook has ended. */
export async function readWebhookSecrets(
  db: Db,
  keyring: Keyring,
  { id, organizationId = FLEET_KEY }: Owned,
): Promise<WebhookSecrets | undefined> {
  const refs = [refOf(id, 'url'), refOf(id, 'secret')].map((ref) => ({ ...ref, organizationId }));
  const values = await readValues(db, keyring, refs);
  const [url, secret] = refs.map((ref) => values.get(valueId(ref)));
  return url && secret && { url, secret };
}

function refOf(id: string, key: keyof WebhookSecrets): ValueRef {
  return { scopeId: id, key, version: 0 };
}
