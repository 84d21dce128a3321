// Each of these goes through the whole log once.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Verdict } from '@outfall/audit';
import type { Rebuild } from '@outfall/contract';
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

/** In events a second. It gets a process of its own, as the server has. */
export async function plainRead(databaseUrl: string, head: number): Promise<number> {
  const script = fileURLToPath(new URL('plain-read.ts', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script, databaseUrl, `${head}`]);
  return (1000 * head) / Number(stdout);
}
