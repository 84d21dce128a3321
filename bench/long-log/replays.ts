// Each of these goes through the whole log once.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Verdict } from '@outfall/audit';
import type { Rebuild } from '@outfall/contract';
import pg from 'pg';
import type { Outfall } from '../contenders/outfall.ts';

export async function rebuild(outfall: Outfall): Promise<void> {
  let latest = await outfall.call<Rebuild>('POST', '/v1/replay/rebuild');
  while (latest.state === 'running') {
    await sleep(50);
    latest = await outfall.call('GET', '/v1/replay/rebuild');
  }
  if (latest.error || Object.values(latest.differences ?? {}).some(Boolean))
    throw new Error(JSON.stringify(latest));
}

export async function verify(outfall: Outfall): Promise<void> {
  const verdict = await outfall.call<Verdict>('GET', '/v1/audit/verify');
  if (!verdict.ok) throw new Error(JSON.stringify(verdict));
}

export async function exportAll({ url, headers }: Outfall): Promise<void> {
  const response = await fetch(`${url}/v1/audit/export`, { headers });
  if (!response.ok) throw new Error(await response.text());
  await response.body?.pipeTo(new WritableStream());
}

/** The floor: the same rows in the same pages, through the driver alone. */
export async function plainRead(databaseUrl: string, head: number): Promise<void> {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  for (let after = 0; after < head; after += 1000) {
    await client.query(
      `select position, version, time, epoch, stream, type, subject, actor, hash, data
      from events where position > $1 order by position limit 1000`,
      [after],
    );
  }
  await client.end();
}
