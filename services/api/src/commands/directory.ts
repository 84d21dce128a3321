import { type Address, type Caller, commandStream, notFound, Refusal } from '@outfall/domain';
import type { Aggregates } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { LRUCache } from 'lru-cache';
import { newId } from '../new-id.ts';

/**
 * Leads from an organization's name to its stream. A row is only a claim on the name: the stream itself says
 * whether the organization exists, so a claim that a crash left behind does no harm.
 */
export class Directory {
  readonly #db: Db;
  readonly #aggregates: Aggregates;
  readonly #ids = new LRUCache<string, string>({ max: 100_000 });

  constructor(db: Db, aggregates: Aggregates) {
    this.#db = db;
    this.#aggregates = aggregates;
  }

  /** Calls `use` with the stream that holds the address, and again if that turns out to be a deleted namesake's. */
  async withStream<T>(caller: Caller, address: Address, use: (stream: string) => Promise<T>): Promise<T> {
    const name = address.organization;
    if (name === undefined || caller.organizationId !== undefined)
      return use(commandStream(caller.organizationId));

    const cached = this.#ids.get(name);
    if (cached !== undefined) {
      try {
        return await use(commandStream(cached));
      } catch (error) {
        const missing = error instanceof Refusal && error.code === 'not_found';
        if (!missing || this.#aggregates.cached(commandStream(cached))?.state.organization) throw error;
      }
    }
    const id = await this.lookUp(name);
    if (id === undefined) throw notFound(address);
    return use(commandStream(id));
  }

  /** The id under which an organization of this name lives, or is to be created. */
  async claim(name: string): Promise<string> {
    const held = await this.lookUp(name);
    if (held !== undefined && !(await this.#aggregates.load(this.#db, commandStream(held))).state.deleted)
      return held;

    await this.#db
      .insertInto('organization_names')
      .values({ name, organization_id: newId() })
      .onConflict((conflict) =>
        conflict
          .column('name')
          .doUpdateSet(({ ref }) => ({ organization_id: ref('excluded.organization_id') }))
          .where('organization_names.organization_id', '=', held ?? ''),
      )
      .execute();
    return this.claim(name);
  }

  page(after: string, limit: number): Promise<{ name: string; organization_id: string }[]> {
    return this.#db
      .selectFrom('organization_names')
      .selectAll()
      .where('name', '>', after)
      .orderBy('name')
      .limit(limit)
      .execute();
  }

  /** The last organization that had the name, deleted or not. */
  async lookUp(name: string): Promise<string | undefined> {
    const row = await this.#db
      .selectFrom('organization_names')
      .selectAll()
      .where('name', '=', name)
      .executeTakeFirst();
    if (row) this.#ids.set(name, row.organization_id);
    return row?.organization_id;
  }
}
