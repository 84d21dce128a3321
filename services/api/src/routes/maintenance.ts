import {
  reasonBody,
  rebuildBody,
  rebuildSchema,
  republishBody,
  republishSchema,
  rotatedSchema,
} from '@outfall/contract';
import { FLEET_URI, Refusal } from '@outfall/domain';
import { readHead } from '@outfall/event-store';
import { sql } from 'kysely';
import { route } from '../http/route.ts';

const operating = { method: 'POST', on: ['fleet'], role: 'operator' } as const;

export const maintenanceRoutes = [
  route({
    ...operating,
    operation: 'replay.rebuild',
    summary: 'Begin to rebuild the projections from the log, beside the live ones',
    path: '/replay/rebuild',
    body: rebuildBody,
    answer: rebuildSchema,
    handle: (call) => call.api.rebuilds.start(call.body?.check ?? false),
  }),

  route({
    ...operating,
    operation: 'replay.rebuild.get',
    summary: "Read the latest rebuild's progress",
    method: 'GET',
    path: '/replay/rebuild',
    answer: rebuildSchema,
    handle: (call) => call.api.rebuilds.latest(),
  }),

  route({
    ...operating,
    operation: 'replay.republish',
    summary: 'Have the relay publish the log to Kafka again, from a position',
    path: '/replay/republish',
    body: republishBody,
    answer: republishSchema,
    async handle({ api: { db }, body }) {
      const from = body?.from ?? 1;
      const head = (await readHead(db)).position;
      if (from > head + 1) throw new Refusal('invalid', `The log ends at position ${head}.`);
      const { numUpdatedRows } = await db
        .updateTable('consumers')
        .set({ position: sql`least(position, ${from - 1})`, leader: null })
        .where('name', '=', 'relay')
        .where('enabled', '=', true)
        .executeTakeFirstOrThrow();
      if (numUpdatedRows > 0) return { from, head };
      throw new Refusal(
        'conflict',
        'No relay publishes to Kafka. Set OUTFALL_KAFKA_BROKERS, and it publishes the whole log.',
      );
    },
  }),

  route({
    ...operating,
    operation: 'key.rotate',
    summary: 'Wrap every data key under the new master key. No value is re-encrypted, and nothing restarts',
    path: '/key/rotate',
    body: reasonBody,
    answer: rotatedSchema,
    async handle(call) {
      const answer = await call.api.keyring.rotate();
      const change = { type: 'outfall.key.rotated.v1', subject: FLEET_URI, data: answer } as const;
      return call.submit(() => ({ change: answer.rewrapped > 0 ? change : undefined, answer }));
    },
  }),
];
