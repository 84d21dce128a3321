import type { PoolClient } from 'pg';
import type { Send } from './pool.ts';

/** How a pool's connections are set up, and how they send a statement. */
export interface Planning {
  prepare(client: PoolClient & { processID?: number }): Promise<void>;
  readonly send: Send;
}

export const PLANNED_EACH_TIME: Planning = {
  prepare: async () => {},
  send: (client, text, values) => client.query(text, values),
};

/**
 * Each connection plans a statement once, whatever its parameters. A plan that was made while a table was small
 * must hold when it is large, so it goes by an index wherever it can.
 *
 * A pooler lends its server connections to others, where neither plans nor settings may be left. It shows by the
 * process id that it makes up for its client.
 */
export function plannedOnce(): Planning {
  const names = new Map<string, string>();
  const direct = new WeakSet<PoolClient>();
  return {
    async prepare(client): Promise<void> {
      const { rowCount } = await client.query(
        `select set_config('plan_cache_mode', 'force_generic_plan', false), set_config('enable_seqscan', 'off', false)
        where pg_backend_pid() = $1`,
        [client.processID],
      );
      if (rowCount) direct.add(client);
    },
    send(client, text, values) {
      if (!direct.has(client)) return client.query(text, values);
      if (!names.has(text)) names.set(text, `s${names.size}`);
      return client.query({ name: names.get(text), text, values });
    },
  };
}
