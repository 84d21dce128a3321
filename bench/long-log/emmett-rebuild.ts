import {
  getPostgreSQLEventStore,
  postgreSQLProjection,
  rebuildPostgreSQLProjections,
} from '@event-driven-io/emmett-postgresql';
import { type Event, isEffect } from '@outfall/domain';
import { count, query } from '../contenders/query.ts';
import { timedMs } from '../report.ts';

type Message = { type: string; data: { stream: string; position: number; isEffect: boolean; data: object } };

const TABLES = `
  create table key_versions (position bigint primary key, entry json);
  create table workloads (id text primary key, status json)`;

/**
 * Stores the events in Emmett, and answers with a function that times a rebuild, in events a second. Its
 * projection writes one row per event and folds nothing. It polls without a pause, in pages as large as Outfall's.
 */
export async function emmettRebuild(url: string, events: readonly Event[]): Promise<() => Promise<number>> {
  const store = getPostgreSQLEventStore(url);
  await query(url, TABLES);
  for (const [stream, own] of Map.groupBy(events, (event) => event.stream)) {
    for (let start = 0; start < own.length; start += 1000) {
      await store.appendToStream(stream, own.slice(start, start + 1000).map(messageOf));
    }
  }
  await store.close();
  await query(url, 'vacuum analyze');

  let rebuilds = 0;
  return async () => {
    await query(url, 'truncate key_versions, workloads');
    const projection = postgreSQLProjection<Message>({
      name: `rebuild${++rebuilds}`,
      canHandle: ['Happened'],
      async handle(messages, { connection: { client } }) {
        for (const { data } of messages) {
          await client.query(
            data.isEffect
              ? 'insert into workloads values ($1, $2) on conflict (id) do update set status = excluded.status'
              : 'insert into key_versions values ($1, $2)',
            [data.isEffect ? data.stream : data.position, data.data],
          );
        }
      },
    });
    const pulling = { batchSize: 1000, pullingFrequencyInMs: 0 };
    const consumer = rebuildPostgreSQLProjections({ connectionString: url, projection, pulling });
    const durationMs = await timedMs(() => consumer.start());
    await consumer.close();

    const rows = await count(url, 'key_versions');
    if (rows !== events.filter((event) => !isEffect(event)).length)
      throw new Error(`Emmett wrote ${rows} rows.`);
    return (1000 * events.length) / durationMs;
  };
}

function messageOf(event: Event): Message {
  const { stream, position, data } = event;
  return { type: 'Happened', data: { stream, position, isEffect: isEffect(event), data } };
}
