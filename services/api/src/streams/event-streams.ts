import type { Readable } from 'node:stream';
import { Refusal } from '@outfall/domain';
import { isOutage } from '@outfall/postgres';
import { type Host, type Service, startLoop, together } from '@outfall/service-host';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Gauge } from 'prom-client';
import { endLapsed } from './endings.ts';
import { LogTail } from './log-tail.ts';
import { Reader, type Reading } from './reader.ts';

const MAX_STREAMS_PER_TOKEN = 50;
/** Well within the second in which a revoked token must stop working. */
const CHECK_MS = 250;
const IDLE_MS = 60_000;

export interface EventStreams extends Service {
  /** `confirmed` is a position at which the caller's token and the scope still stood. */
  open(reply: FastifyReply, reading: Reading, confirmed: number): Readable;
}

/** This replica's open streams. They end as soon as the server begins to close. */
export function startEventStreams(host: Host, app: FastifyInstance): EventStreams {
  const { db, logger, metrics } = host;
  const readers = new Set<Reader>();
  const tail = new LogTail(host);
  const gauge = new Gauge({ name: 'outfall_streams', help: 'Open event streams.', registers: [metrics] });
  let closing = false;

  const checks = startLoop('endings', logger, async () => {
    if (readers.size === 0) return IDLE_MS;
    await endLapsed(db, [...readers]);
    return CHECK_MS;
  });
  app.addHook('preClose', async () => {
    closing = true;
    for (const reader of readers) reader.cut();
  });

  function checkRoom({ caller }: Reading, reply: FastifyReply): void {
    if (closing || reply.raw.destroyed)
      throw new Refusal('unavailable', 'This server is stopping. Connect again.');
    if (caller.role === 'operator') return;
    const own = [...readers].filter(({ reading }) => reading.caller.tokenId === caller.tokenId);
    if (own.length < MAX_STREAMS_PER_TOKEN) return;
    reply.header('retry-after', 5);
    throw new Refusal(
      'rate_limited',
      `A token may have ${MAX_STREAMS_PER_TOKEN} streams open. Close one first.`,
    );
  }

  return {
    ...together(tail, checks),
    open(reply, reading, confirmed): Readable {
      checkRoom(reading, reply);
      const reader = new Reader(reading, confirmed, () => reply.raw.destroy());
      gauge.set(readers.add(reader).size);
      reply.raw.once('close', () => {
        reader.body.destroy();
        readers.delete(reader);
        gauge.set(readers.size);
      });
      checks.wake(CHECK_MS);
      reader
        .run(tail)
        .catch((err) => logger[isOutage(err) ? 'debug' : 'error']({ err }, 'A stream broke off'));
      return reader.body;
    },
  };
}
