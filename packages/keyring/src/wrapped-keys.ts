import { createHmac, createSecretKey, type KeyObject, randomBytes } from 'node:crypto';
import { Refusal, Secret } from '@outfall/domain';
import type { Db, Schema } from '@outfall/migrations';
import { sql } from 'kysely';
import pLimit from 'p-limit';
import { KEY_BYTES, seal, unseal } from './cipher.ts';

/** Organization ids hold no colon, so this cannot be one. Its row also says which master key is in use. */
export const DIGEST_KEY = ':digest';

const REWRAP_KEYS = 1000;

export interface MasterKeySource {
  readonly newest: Secret;
  /** Those that keys may still be wrapped under, until a rotation has finished. */
  readonly previous: readonly Secret[];
  /** The file that they came from, if not from `OUTFALL_MASTER_KEY`. */
  readonly origin?: string;
  /** Only where Outfall keeps the key itself: stores these durably, the newest first. */
  store?(keys: readonly Secret[]): Promise<void>;
}

export interface Rotation {
  readonly rewrapped: number;
  readonly masterKeyId: string;
}

type Row = Schema['wrapped_keys'];

/** The data keys and the digest key, each wrapped under a master key. */
export class WrappedKeys {
  readonly #db: Db;
  readonly #source: MasterKeySource;
  readonly #masters = new Map<string, Secret>();
  readonly #oneAtATime = pLimit(1);
  #newest: string;

  constructor(db: Db, source: MasterKeySource) {
    this.#db = db;
    this.#source = source;
    for (const key of source.previous) this.#learn(key);
    this.#newest = this.#learn(source.newest);
  }

  async open(): Promise<void> {
    await this.#insert(this.#db, DIGEST_KEY, this.#newest);
    const used = await this.#db.selectFrom('wrapped_keys').select('master_key_id').distinct().execute();
    for (const { master_key_id } of used) this.#master(master_key_id);
  }

  /** Under the key in use, not the newest, which the other replicas may not have been given yet. */
  create(name: string): Promise<void> {
    return this.#db.transaction().execute(async (trx) => {
      const inUse = trx
        .selectFrom('wrapped_keys')
        .select('master_key_id')
        .where('name', '=', DIGEST_KEY)
        .forShare();
      await this.#insert(trx, name, (await inUse.executeTakeFirstOrThrow()).master_key_id);
    });
  }

  async unwrap(name: string): Promise<KeyObject | undefined> {
    const row = await this.#db
      .selectFrom('wrapped_keys')
      .selectAll()
      .where('name', '=', name)
      .executeTakeFirst();
    return row && createSecretKey(this.#open(row));
  }

  /** Can be cut short at any point and run again: until it ends, both master keys are kept. */
  rotate(): Promise<Rotation> {
    return this.#oneAtATime(async () => {
      const { store } = this.#source;
      if (store) {
        const key = new Secret(randomBytes(KEY_BYTES).toString('base64'));
        await store([key, ...this.#masters.values()]);
        this.#newest = this.#learn(key);
      } else if (this.#masters.size === 1) {
        throw new Refusal(
          'conflict',
          'There is no new key. Restart every replica with it as OUTFALL_MASTER_KEY and the old one as OUTFALL_PREVIOUS_MASTER_KEY, then rotate.',
        );
      }
      // The digest key goes first and alone. From its commit on, no key is created under the old master key.
      let rewrapped = await this.#rewrap(DIGEST_KEY);
      for (let count = await this.#rewrap(); count > 0; count = await this.#rewrap()) rewrapped += count;
      await store?.([this.#masters.get(this.#newest) as Secret]);
      return { rewrapped, masterKeyId: this.#newest };
    });
  }

  async #rewrap(only?: string): Promise<number> {
    const old = this.#db.selectFrom('wrapped_keys').selectAll().where('master_key_id', '<>', this.#newest);
    const rows = await (only ? old.where('name', '=', only) : old).limit(REWRAP_KEYS).execute();
    const master = this.#master(this.#newest);
    const keys = rows.map((row) => ({
      name: row.name,
      wrapped: seal(master, this.#open(row), row.name).toString('base64'),
    }));
    await sql`
      update wrapped_keys set master_key_id = ${this.#newest}, wrapped = decode(key.wrapped, 'base64')
      from json_to_recordset(${JSON.stringify(keys)}::json) as key (name text, wrapped text)
      where wrapped_keys.name = key.name
    `.execute(this.#db);
    return rows.length;
  }

  async #insert(db: Db, name: string, masterKeyId: string): Promise<void> {
    const wrapped = seal(this.#master(masterKeyId), randomBytes(KEY_BYTES), name);
    await db
      .insertInto('wrapped_keys')
      .values({ name, master_key_id: masterKeyId, wrapped })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  #open({ name, master_key_id, wrapped }: Row): Buffer {
    return unseal(this.#master(master_key_id), wrapped, name);
  }

  #master(id: string): Buffer {
    const key = this.#masters.get(id);
    if (!key) {
      const { origin = 'OUTFALL_MASTER_KEY' } = this.#source;
      throw new Error(
        `${origin} is not the key that this database is encrypted with. A backup needs the key of its time.`,
      );
    }
    return Buffer.from(key.reveal(), 'base64');
  }

  #learn(key: Secret): string {
    const id = createHmac('sha256', Buffer.from(key.reveal(), 'base64'))
      .update('id')
      .digest('hex')
      .slice(0, 16);
    this.#masters.set(id, key);
    return id;
  }
}
