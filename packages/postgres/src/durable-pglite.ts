import fs from 'node:fs';
import { open, readdir, rename, rm, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Extension, PGlite } from '@electric-sql/pglite';
import { DISK_FULL } from './outage.ts';

/** Recovery may need a new segment of the write-ahead log, and a checkpoint. */
const ROOM_TO_START_MIB = 32;

/** The part of Emscripten's Node file system that PGlite leaves without an fsync. */
interface EmscriptenModule {
  NODEFS: {
    stream_ops: { fsync?(stream: { nfd: number }): number };
    tryFSOperation(operation: () => void): void;
  };
}

/** Opens the cluster in a folder, creating it first if need be. A commit is on disk when it returns. */
export async function openCluster(folder: string): Promise<PGlite> {
  await checkRoom(dirname(folder));
  if (!fs.existsSync(folder)) await createCluster(folder);
  return start(folder);
}

/** PGlite sets the exit code of the whole process when it starts and when it stops. */
export async function keepingExitCode<Result>(work: () => Promise<Result>): Promise<Result> {
  const { exitCode } = process;
  try {
    return await work();
  } finally {
    process.exitCode = exitCode;
  }
}

/** PGlite would only say that it failed. */
async function checkRoom(folder: string): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize >= ROOM_TO_START_MIB * 2 ** 20) return;
  const message = `The disk that holds ${folder} is full. The embedded database needs ${ROOM_TO_START_MIB} MiB free to start.`;
  throw Object.assign(new Error(message), { code: DISK_FULL });
}

/** Built aside and renamed, so that an interrupted first start leaves nothing that looks finished. */
async function createCluster(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  const pglite = await start(draft);
  await keepingExitCode(() => pglite.close());

  for (const entry of ['.', ...(await readdir(draft, { recursive: true }))]) await flush(join(draft, entry));
  await rename(draft, folder);
  await flush(dirname(folder));
}

async function start(dataDir: string): Promise<PGlite> {
  const { PGlite } = await import('@electric-sql/pglite');
  // -F turns fsync off, and the default method, fdatasync, does nothing in this build.
  const startParams = [
    ...PGlite.defaultStartParams.filter((flag) => flag !== '-F'),
    '-c',
    'wal_sync_method=fsync',
  ];
  fs.mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  return keepingExitCode(() => PGlite.create({ dataDir, startParams, extensions: { realFsync } }));
}

// An extension is set up before Postgres starts, so that crash recovery is flushed too.
const realFsync: Extension = {
  name: 'real-fsync',
  setup: async (_pglite, options) => ({
    emscriptenOpts: { ...options, preRun: [...options.preRun, addFsync] },
  }),
};

function addFsync({ NODEFS }: EmscriptenModule): void {
  NODEFS.stream_ops.fsync = ({ nfd }) => {
    NODEFS.tryFSOperation(() => fs.fsyncSync(nfd));
    return 0;
  };
}

async function flush(path: string): Promise<void> {
  const file = await open(path, 'r');
  await file.sync().finally(() => file.close());
}
