import { randomUUID } from 'node:crypto';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';

const LEASE_MS = 6000;
const RETRY_MS = 1000;
/** Storing the position costs a commit, so batches share one. After a crash, this much is published again. */
const STORE_WITHIN_MS = 100;

interface Progress {
  readonly stored: number;
  readonly published: number;
}

/** Makes one relay the one that publishes. Two would only repeat messages, which every consumer drops. */
export class Lease {
  readonly #db: Db;
  readonly #self = randomUUID();
  /** Absent while another relay leads. */
  #progress: Progress | undefined;
  #renewAt = 0;

  constructor(db: Db) {
    this.#db = db;
  }

  get msUntilRenewal(): number {
    return this.#renewAt - performance.now();
  }

  /** The position to go on from, if this relay leads. */
  async position(): Promise<number | undefined> {
    if (this.msUntilRenewal <= 0) await this.#renew();
    return this.#progress?.published;
  }

  advance(published: number): void {
    this.#progress &&= { ...this.#progress, published };
    this.#renewAt = Math.min(this.#renewAt, performance.now() + STORE_WITHIN_MS);
  }

  async resign(): Promise<void> {
    await this.#db
      .updateTable('consumers')
      .set({ leader: null, position: this.#positionToStore() })
      .where('leader', '=', this.#self)
      .execute();
  }

  async #renew(): Promise<void> {
    const position = this.#positionToStore();
    // If the answer is lost, the next try goes on from whatever is stored.
    this.#progress = undefined;
    const row = await this.#db
      .updateTable('consumers')
      .set({
        position,
        leader: this.#self,
        enabled: true,
        led_until: sql`now() + ${LEASE_MS}::integer * interval '1 ms'`,
      })
      .where('name', '=', 'relay')
      .where(sql<boolean>`(leader is null or leader = ${this.#self} or led_until < now())`)
      .returning('position')
      .executeTakeFirst();
    this.#progress = row && { stored: row.position, published: row.position };
    this.#renewAt = performance.now() + (row ? LEASE_MS / 3 : RETRY_MS);
  }

  /** It moves on only from the row as this relay left it. A republish and a new epoch each end the lease. */
  #positionToStore(): RawBuilder<number> {
    const { stored, published } = this.#progress ?? {};
    return sql`case when leader = ${this.#self} and position = ${stored} then ${published} else position end`;
  }
}

/** Without Kafka there is nothing to publish, and nobody should wait for it. The position is kept. */
export async function disable(db: Db): Promise<void> {
  await db.updateTable('consumers').set({ enabled: false }).where('name', '=', 'relay').execute();
}
