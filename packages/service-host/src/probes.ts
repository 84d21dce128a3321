import type { Db } from '@outfall/migrations';
import type { FastifyInstance } from 'fastify';
import { sql } from 'kysely';
import type { Registry } from 'prom-client';

const READY_TIMEOUT_MS = 2000;

/**
 * Readiness asks for Postgres alone. Without Kafka the API still takes writes, and the workers still
 * find them in the log.
 */
export function addProbes(app: FastifyInstance, db: Db, metrics: Registry): void {
  app.get('/healthz', async () => ({ status: 'ok' }));

  // Anyone may ask, so all who do at once share one query.
  let asking: Promise<boolean> | undefined;
  app.get('/readyz', async (_request, reply) => {
    asking ??= answersInTime(db).finally(() => {
      asking = undefined;
    });
    return (await asking) ? { status: 'ready' } : reply.code(503).send({ status: 'waiting for Postgres' });
  });

  app.get('/metrics', async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  );
}

function answersInTime(db: Db): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, READY_TIMEOUT_MS, false);
    sql`select 1`
      .execute(db)
      .then(
        () => resolve(true),
        () => resolve(false),
      )
      .finally(() => clearTimeout(timer));
  });
}
