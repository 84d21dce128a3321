import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { tolerating } from '@outfall/disk';
import { spawnOutfall } from '@outfall/testkit/outfall-process';
import type { Embedded } from '../system/embedded.ts';
import { type Fault, outage } from './fault.ts';

const CHUNK = Buffer.alloc(2 ** 20);

export function fullDisk({ dataDir, server }: Embedded): Fault {
  const filler = join(dataDir, 'filler');
  async function fill(): Promise<void> {
    for (;;) await appendFile(filler, CHUNK);
  }
  return {
    name: 'disk full',
    perStorm: 1,
    strike: (random) =>
      outage(server, random.between(2000, 6000), {
        begin: () => tolerating(fill(), 'ENOSPC'),
        end: () => rm(filler),
      }),
  };
}

/** The second must be turned away, and must leave the first unharmed. */
export function secondProcess({ server }: Embedded): Fault {
  async function intrude(): Promise<void> {
    const second = await spawnOutfall(server.command.bin, server.command.env).catch((error: Error) => {
      if (!error.message.includes('Another Outfall process')) throw error;
    });
    if (second) throw new Error('A second process started on the data folder.');
  }
  return {
    name: 'second process',
    perStorm: 2,
    strike: () => outage(server, 0, { begin: intrude, end() {} }),
  };
}
