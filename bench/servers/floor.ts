// The least that a durable, encrypted, chained write can cost: one process that trusts its own memory.
import { hash } from 'node:crypto';
import pg from 'pg';
import { DATABASE_URL, serveSaves } from './save-server.ts';

const client = new pg.Client(DATABASE_URL);
await client.connect();
await client.query('create table events (position bigint primary key, stream text, data text, hash text)');

const heads = new Map<string, string>();
const waiting: { row: object; committed(): void }[] = [];
let position = 0;
let committing = false;

async function commit(): Promise<void> {
  committing = true;
  while (waiting.length > 0) {
    const batch = waiting.splice(0);
    await client.query({
      name: 'append',
      text: 'insert into events select * from json_populate_recordset(null::events, $1)',
      values: [JSON.stringify(batch.map(({ row }) => row))],
    });
    for (const { committed } of batch) committed();
  }
  committing = false;
}

await serveSaves((stream, set) => {
  const data = JSON.stringify(set);
  const row = { position: ++position, stream, data, hash: hash('sha256', `${heads.get(stream)}${data}`) };
  heads.set(stream, row.hash);
  return new Promise((resolve) => {
    waiting.push({ row, committed: () => resolve(row.position) });
    if (!committing) void commit();
  });
});
