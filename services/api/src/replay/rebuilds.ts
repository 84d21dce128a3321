import type { Rebuild } from '@outfall/contract';
import { Refusal } from '@outfall/domain';
import { readHead } from '@outfall/event-store';
import { rebuildProjections } from '@outfall/projections';
import { type Host, messageOf, type Service } from '@outfall/service-host';
import { sql } from 'kysely';
import { newId } from '../new-id.ts';

/** A rebuild that has not reported for this long has lost its process. */
const ABANDONED = sql<boolean>`rebuilds.reported_at < now() - interval '1 minute'`;
const REPORT_MS = 200;

/** Runs one rebuild at a time across all replicas. Its progress is in Postgres, so any of them can tell it. */
export class Rebuilds implements Service {
  readonly #host: Host;
  #running: Promise<void> | undefined;
  #stopping = false;

  constructor(host: Host) {
    this.#host = host;
  }

  async start(check: boolean): Promise<Rebuild> {
    const { db } = this.#host;
    const rebuild: Rebuild = {
      id: newId(),
      state: 'running',
      check,
      position: 0,
      head: (await readHead(db)).position,
    };
    const row = { rebuild: JSON.stringify(rebuild), reported_at: sql<Date>`now()` };
    const { numInsertedOrUpdatedRows } = await db
      .insertInto('rebuilds')
      .values(row)
      .onConflict((conflict) =>
        conflict
          .column('singleton')
          .doUpdateSet(row)
          .where(sql<boolean>`rebuilds.rebuild ->> 'state' <> 'running' or ${ABANDONED}`),
      )
      .executeTakeFirstOrThrow();
    if (!numInsertedOrUpdatedRows) throw new Refusal('conflict', 'A rebuild is running. Wait for it to end.');
    this.#running = this.#run(rebuild);
    return rebuild;
  }

  async latest(): Promise<Rebuild> {
    const row = await this.#host.db
      .selectFrom('rebuilds')
      .select(['rebuild', ABANDONED.as('abandoned')])
      .executeTakeFirst();
    if (!row) throw new Refusal('not_found', 'No rebuild has been started.');
    const rebuild = row.rebuild as Rebuild;
    const lost = rebuild.state === 'running' && row.abandoned;
    return lost
      ? { ...rebuild, state: 'failed', error: 'The process that ran it has ended. Start it again.' }
      : rebuild;
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    await this.#running;
  }

  async #run(started: Rebuild): Promise<void> {
    let rebuild = started;
    let reportAt = 0;
    try {
      const differences = await rebuildProjections(this.#host.db, {
        id: rebuild.id,
        check: rebuild.check,
        progress: async (position) => {
          if (this.#stopping) throw new Error('The server was stopped. Start the rebuild again.');
          rebuild = { ...rebuild, position };
          if (performance.now() < reportAt) return;
          reportAt = performance.now() + REPORT_MS;
          if (!(await this.#report(rebuild))) throw new Error('Another rebuild has taken over.');
        },
      });
      rebuild = { ...rebuild, state: 'completed', differences };
    } catch (error) {
      rebuild = { ...rebuild, state: 'failed', error: messageOf(error) };
    }
    this.#host.logger.info({ rebuild }, 'A rebuild ended');
    await this.#report(rebuild).catch((err) =>
      this.#host.logger.warn({ err }, "A rebuild's end was not stored"),
    );
  }

  async #report(rebuild: Rebuild): Promise<boolean> {
    const { numUpdatedRows } = await this.#host.db
      .updateTable('rebuilds')
      .set({ rebuild: JSON.stringify(rebuild), reported_at: sql`now()` })
      .where(sql<boolean>`rebuild ->> 'id' = ${rebuild.id}`)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }
}
