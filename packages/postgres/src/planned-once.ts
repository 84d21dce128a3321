import type { PoolClient, QueryResult } from 'pg';
import type { Send } from './pool.ts';

const names = new Map<string, string>();
const direct = new WeakSet<PoolClient>();

/**
 * Planning a worker's statement takes longer than running it, so each connection plans it once. A plan made while a
 * table was small must hold when it is large, and so never scans one.
 *
 * A pooler lends its server connections to others, where neither plans nor settings may be left. It shows by the
 * process id that it makes up for its client.
 */
export async function planOnce(client: PoolClient & { processID?: number }): Promise<void> {
  const { rowCount } = await client.query(
    `select set_config('plan_cache_mode', 'force_generic_plan', false), set_config('enable_seqscan', 'off', false)
    where pg_backend_pid() = $1`,
    [client.processID],
  );
  if (rowCount) direct.add(client);
}

export const sendPlanned: Send = (client, text, values): Promise<QueryResult> => {
  if (!direct.has(client)) return client.query(text, values);
  if (!names.has(text)) names.set(text, `s${names.size}`);
  return client.query({ name: names.get(text), text, values });
};
