import { RECOVERY_NOTICE } from '@outfall/event-store';
import type { Host } from '@outfall/service-host';
import { type Progress, readNotices, readProgress } from '@outfall/subscription';
import type { FastifyInstance } from 'fastify';
import { Gauge, Histogram } from 'prom-client';

const BACKLOGS = [
  ['lag', 'outfall_consumer_lag_events', 'Events that a consumer has not handled.'],
  ['lagSeconds', 'outfall_consumer_lag_seconds', "The age of a consumer's oldest unhandled event, or zero."],
  ['tasks', 'outfall_consumer_tasks', 'Workloads that a worker has yet to deal with.'],
  ['parked', 'outfall_consumer_parked_streams', 'Streams whose next event keeps failing.'],
] as const;

export function measureRequests(app: FastifyInstance, { metrics }: Host): void {
  const duration = new Histogram({
    name: 'outfall_http_request_seconds',
    help: 'How long requests take.',
    labelNames: ['operation', 'status'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5],
    registers: [metrics],
  });
  app.addHook('onResponse', (request, reply, done) => {
    const { operation } = request.routeOptions.config;
    if (operation) duration.observe({ operation, status: reply.statusCode }, reply.elapsedTime / 1000);
    done();
  });
}

/** The API reports these, since a worker that is down cannot report its own backlog. */
export function measureBacklogs({ db, metrics }: Host): void {
  let reading: Promise<Progress | undefined> | undefined;
  const read = (): Promise<Progress | undefined> => {
    reading ??= readProgress(db, {})
      .catch(() => undefined)
      .finally(() => {
        reading = undefined;
      });
    return reading;
  };

  for (const [field, name, help] of BACKLOGS) {
    new Gauge({
      name,
      help,
      labelNames: ['consumer'],
      registers: [metrics],
      async collect() {
        const progress = await read();
        this.reset();
        for (const consumer of progress?.consumers ?? [])
          this.set({ consumer: consumer.name }, consumer[field] ?? 0);
      },
    });
  }
}

export function measureNotices({ db, metrics }: Host): void {
  // Anyone may scrape, so all who do at once share one query.
  let reading: ReturnType<typeof readNotices> | undefined;
  new Gauge({
    name: 'outfall_notices',
    help: 'One for each notice that "outfall status" shows.',
    // Not `service`, which the Prometheus Operator overwrites.
    labelNames: ['about'],
    registers: [metrics],
    async collect() {
      reading ??= readNotices(db).finally(() => {
        reading = undefined;
      });
      const notices = await reading.catch(() => undefined);
      this.reset();
      if (notices) this.set({ about: RECOVERY_NOTICE }, 0);
      for (const { service } of notices ?? []) this.set({ about: service }, 1);
    },
  });
}
