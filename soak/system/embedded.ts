import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { afterThisProcess, scratchFolder } from '@outfall/testkit/server-process';
import { startTcpProxy } from '@outfall/testkit/tcp-proxy';
import { Replica } from './replica.ts';
import { type System, sharedSettings } from './system.ts';

export interface Embedded extends System {
  readonly server: Replica;
  /** The data folder is a small file system of its own, which may be filled. Mounting one takes root on Linux. */
  readonly ownDisk: boolean;
}

/** The default: one process with the embedded database. */
export async function startEmbedded(bin: string): Promise<Embedded> {
  const dataDir = await scratchFolder('soak');
  const mount = promisify(execFile)('mount', ['-t', 'tmpfs', '-o', 'size=256m,mode=700', 'tmpfs', dataDir]);
  const ownDisk = await mount.then(
    () => true,
    () => false,
  );
  if (ownDisk) afterThisProcess('umount --lazy "$1"', dataDir);

  const token = randomUUID();
  const server = await Replica.start('server', { bin, env: sharedSettings(dataDir, token) });
  const proxy = await startTcpProxy(server.port);
  return {
    token,
    dataDir,
    server,
    ownDisk,
    replicas: [server],
    apis: [{ replica: server, proxy }],
    close: async () => void (await Promise.all([server.kill(), proxy.close()])),
  };
}
