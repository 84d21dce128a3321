import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '@outfall/domain';

const ATTEMPTS = 4;
const SUFFIX = '.lock';

type Unlock = () => Promise<void>;

/**
 * The lock is a Unix socket in the folder, which stops answering the moment its process ends.
 * A file with a process id could not tell a dead holder from one in another container.
 * `whenHeld` is the message of the refusal that a second process gets.
 */
export async function lockFolder(folder: string, whenHeld: string): Promise<Unlock> {
  // A socket's path can be only about 100 bytes long.
  const shortcut = `/tmp/outfall-${randomName()}`;
  await symlink(folder, shortcut);
  try {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const unlock = await tryLock(folder, shortcut);
      if (unlock) return unlock;
      await sleep(randomInt(100));
    }
  } finally {
    await rm(shortcut);
  }
  throw new Refusal('conflict', whenHeld);
}

/** Listens first and looks second, so of two that start together, at least one sees the other. */
async function tryLock(folder: string, shortcut: string): Promise<Unlock | undefined> {
  const own = randomName() + SUFFIX;
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(join(shortcut, own)), 'listening');
  const remove = (name: string): Promise<void> => rm(join(folder, name), { force: true });
  const unlock = async (): Promise<void> => {
    await once(server.close(), 'close');
    await remove(own);
  };

  const others = (await readdir(folder)).filter((name) => name.endsWith(SUFFIX) && name !== own);
  const held = await Promise.all(others.map((name) => isHeld(join(shortcut, name))));
  if (held.includes(true)) {
    await unlock();
    return undefined;
  }
  await Promise.all(others.map(remove));
  return unlock;
}

function isHeld(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(
      () => true,
      ({ code }: NodeJS.ErrnoException) => code !== 'ECONNREFUSED' && code !== 'ENOENT',
    )
    .finally(() => socket.destroy());
}

function randomName(): string {
  return randomBytes(8).toString('hex');
}
