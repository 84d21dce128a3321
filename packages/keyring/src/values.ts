import type { KeyObject } from 'node:crypto';
import { Secret } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { SEAL_BYTES, seal, unseal } from './cipher.ts';
import type { Keyring } from './keyring.ts';

/** Names one stored value. */
export interface ValueRef {
  readonly scopeId: string;
  readonly key: string;
  readonly version: number;
}

export interface ValueFacts {
  readonly digest: string;
  readonly bytes: number;
}

export function valueId({ scopeId, key, version }: ValueRef): string {
  return `${scopeId}/${key}/${version}`;
}

/** Bound to scope and key, so that equal values in two places cannot be matched up. */
export function valueDigest(keyring: Keyring, scopeId: string, key: string, value: Secret): string {
  return keyring.digest(`value/${scopeId}/${key}`, value.reveal()).toString('base64');
}

export function encryptValue(dataKey: KeyObject, ref: ValueRef, value: Secret): string {
  return seal(dataKey, Buffer.from(value.reveal()), valueId(ref)).toString('base64');
}

/** By `valueId`, without decrypting. An erased value is left out. */
export async function readValueFacts(db: Db, refs: readonly ValueRef[]): Promise<Map<string, ValueFacts>> {
  const { rows } = await sql<ValueRef & { digest: Buffer; length: number }>`
    select ref.*, digest, octet_length(ciphertext) as length from ${valuesAt(refs)}
  `.execute(db);
  return new Map(
    rows.map((row) => [
      valueId(row),
      { digest: row.digest.toString('base64'), bytes: row.length - SEAL_BYTES },
    ]),
  );
}

/** How many values of a key, older than a version, are still stored. */
export async function countValues(
  db: Db,
  { scopeId, key, before }: Omit<ValueRef, 'version'> & { before: number },
): Promise<number> {
  const { count } = await db
    .selectFrom('secret_values')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('scope_id', '=', scopeId)
    .where('key', '=', key)
    .where('version', '<', before)
    .executeTakeFirstOrThrow();
  return count;
}

/** Plaintext by `valueId`. An erased value is left out. */
export async function readValues(
  db: Db,
  keyring: Keyring,
  refs: readonly (ValueRef & { readonly organizationId: string })[],
): Promise<Map<string, Secret>> {
  const values = new Map<string, Secret>();
  const wanted = new Map(refs.map((ref) => [valueId(ref), ref]));
  if (wanted.size === 0) return values;

  const { rows } = await sql<ValueRef & { ciphertext: Buffer }>`
    select ref.*, ciphertext from ${valuesAt([...wanted.values()])}
  `.execute(db);
  const ciphertexts = new Map(rows.map((row) => [valueId(row), row.ciphertext]));
  for (const [id, { organizationId }] of wanted) {
    const ciphertext = ciphertexts.get(id);
    const dataKey = ciphertext && (await keyring.dataKey(organizationId));
    if (ciphertext && dataKey) values.set(id, new Secret(unseal(dataKey, ciphertext, id).toString()));
  }
  return values;
}

function valuesAt(refs: readonly ValueRef[]): RawBuilder<unknown> {
  return sql`
    json_to_recordset(${JSON.stringify(refs)}::json) as ref ("scopeId" text, key text, version bigint),
    lateral (
      select digest, ciphertext from secret_values
      where scope_id = ref."scopeId" and key = ref.key and version = ref.version limit 1
    ) value`;
}
