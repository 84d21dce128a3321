import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { link, mkdir, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { flush, PRIVATE_FILE, PRIVATE_FOLDER, textIn, tolerating } from '@outfall/disk';
import { type Ports, Refusal } from '@outfall/domain';
import { ancestorsOf, type WorkloadFolder } from '../local/workload-folder.ts';

// A workload has four ports in a row. Creating ports/FIRST claims them, and linking that file into the
// workload's folder settles them. Only one process can do either.

/** Above the ports that browsers and `fetch` refuse, and below those given to outgoing connections. */
const FIRST_PORT = 10_240;
const BLOCK_PORTS = 4;
const BLOCKS = (32_768 - FIRST_PORT) / BLOCK_PORTS;

export const LOOPBACK = '127.0.0.1';

export async function portsOf(folder: WorkloadFolder): Promise<Ports> {
  const stored = readPorts(folder);
  if (stored) return stored;

  const claim = await claimFreeBlock(folder);
  try {
    await mkdir(folder.path, { recursive: true, mode: PRIVATE_FOLDER });
    await link(claim, recordOf(folder));
  } catch (error) {
    await rm(claim);
    // Another process settled them first, or a namesake's removal took an empty folder away.
    if (['EEXIST', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '')) return portsOf(folder);
    throw error;
  }
  await flush(dirname(claim), folder.path, ...ancestorsOf(folder), folder.dataDir);
  return portsOf(folder);
}

export async function releasePorts(folder: WorkloadFolder): Promise<void> {
  const ports = readPorts(folder);
  if (!ports) return;
  // In this order, a repeat cannot release a claim that has since become another workload's.
  await rm(recordOf(folder), { force: true });
  await rm(claimOf(folder, ports), { force: true });
}

/** The first of the ports that some program listens on. */
export async function takenPort(ports: Ports): Promise<number | undefined> {
  for (const port of Object.values(ports)) {
    const server = createServer((socket) => socket.destroy());
    if (!(await tolerating(once(server.listen(port, LOOPBACK), 'listening'), 'EADDRINUSE'))) return port;
    await once(server.close(), 'close');
  }
  return undefined;
}

/** Starts at random, since servers with other data folders cannot see these claims. */
async function claimFreeBlock(folder: WorkloadFolder): Promise<string> {
  await mkdir(join(folder.dataDir, 'ports'), { recursive: true, mode: PRIVATE_FOLDER });
  const start = randomInt(BLOCKS);
  for (let step = 0; step < BLOCKS; step++) {
    const first = FIRST_PORT + ((start + step) % BLOCKS) * BLOCK_PORTS;
    const ports: Ports = { grpc: first, http: first + 1, metrics: first + 2, health: first + 3 };
    const claim = claimOf(folder, ports);
    const creation = writeFile(claim, JSON.stringify(ports), { flag: 'wx', mode: PRIVATE_FILE, flush: true });
    const created = creation.then(() => true);
    if (!(await tolerating(created, 'EEXIST'))) continue;
    if ((await takenPort(ports)) === undefined) return claim;
    await rm(claim);
  }
  throw new Refusal(
    'limit_exceeded',
    `This machine has no ports left: the process runtime has room for ${BLOCKS} workloads at most. ` +
      'Delete some, or choose another OUTFALL_RUNTIME.',
  );
}

function readPorts(folder: WorkloadFolder): Ports | undefined {
  const text = textIn(recordOf(folder));
  return text === undefined ? undefined : (JSON.parse(text) as Ports);
}

function claimOf(folder: WorkloadFolder, ports: Ports): string {
  return join(folder.dataDir, 'ports', String(ports.grpc));
}

function recordOf(folder: WorkloadFolder): string {
  return join(folder.path, 'ports.json');
}
