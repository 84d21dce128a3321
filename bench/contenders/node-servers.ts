import { fileURLToPath } from 'node:url';
import { freePort } from '@outfall/testkit/free-port';
import { serverProcess } from '@outfall/testkit/server-process';
import { type Contender, saveRequest } from './contender.ts';
import { count } from './query.ts';

const TABLES = { emmett: 'emt_messages', floor: 'events' };

/** Runs one of the programs in `servers/`, which take the same request as Outfall. */
export async function startNodeServer(name: keyof typeof TABLES, databaseUrl: string): Promise<Contender> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const program = fileURLToPath(new URL(`../servers/${name}.ts`, import.meta.url));
  const server = serverProcess({
    command: [process.execPath, program, databaseUrl, `${port}`],
    signals: { stop: 'SIGTERM', crash: 'SIGKILL' },
    ready: () => fetch(url).then(Boolean, () => false),
  });
  await server.start();
  return { url, write: saveRequest, stored: () => count(databaseUrl, TABLES[name]), stop: server.stop };
}
