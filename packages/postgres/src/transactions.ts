import { type RawBuilder, sql } from 'kysely';
import type { PoolClient } from 'pg';
import type { Send } from './pool.ts';

const LAST = '/* last */';

/**
 * Ends a transaction's last statement. A server gets the COMMIT right behind it, so whatever that statement locks
 * is free again even if this process is busy or frozen. Nothing that follows can undo the transaction.
 */
export const THEN_COMMIT: RawBuilder<unknown> = sql.raw(LAST);

/**
 * Bounds how long a process can hold locks on a server. The idle limit is set with each BEGIN, because a
 * transaction pooler refuses it at connection time and loses it later.
 */
export function boundingTransactions(idleLimitMs: number, send: Send): Send {
  const limit = `; set local idle_in_transaction_session_timeout = ${idleLimitMs}`;
  const endedEarly = new WeakSet<PoolClient>();

  return async (client, statement, parameters) => {
    if (endedEarly.has(client)) {
      if (!/^(commit|rollback)$/.test(statement))
        throw new Error('This transaction has had its last statement.');
      endedEarly.delete(client);
      return { command: statement, rows: [], rowCount: null, fields: [], oid: 0 };
    }
    // Locks give the workers a fresh view only at this level, and a pooler may have lost the session's default.
    if (statement === 'begin') return client.query(`begin isolation level read committed${limit}`);
    if (statement.startsWith('start transaction ')) return client.query(statement + limit);
    if (!statement.endsWith(LAST)) return send(client, statement, parameters);

    endedEarly.add(client);
    // After a statement that failed, Postgres takes the COMMIT as a rollback.
    const [result] = await Promise.all([send(client, statement, parameters), client.query('commit')]);
    return result;
  };
}
