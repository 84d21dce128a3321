import { randomUUID } from 'node:crypto';
import { closeSync, fsync, openSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

// Small files and folders are used synchronously: handing such a call to the thread pool costs several times
// what the call does. Only waiting for the disk is worth a thread: a flush, and a deletion that frees blocks.

const flushDescriptor = promisify(fsync);

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Undefined where the call fails with one of the system error codes given. */
export async function tolerating<T>(call: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    return rethrowUnless(error, codes);
  }
}

export function toleratingSync<T>(call: () => T, ...codes: string[]): T | undefined {
  try {
    return call();
  } catch (error) {
    return rethrowUnless(error, codes);
  }
}

function rethrowUnless(error: unknown, codes: readonly string[]): undefined {
  if (!codes.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
}

/** A small file's text; nothing where there is no such file. */
export function textIn(path: string): string | undefined {
  return toleratingSync(() => readFileSync(path, 'utf8'), 'ENOENT', 'ENOTDIR');
}

/** The names in a folder; none where there is no such folder. */
export function namesIn(folder: string): string[] {
  return toleratingSync(() => readdirSync(folder), 'ENOENT', 'ENOTDIR') ?? [];
}

/** Makes files' contents and folders' entries survive a power cut. Together, they share a journal commit. */
export async function flush(...paths: string[]): Promise<void> {
  await Promise.all(
    paths.map(async (path) => {
      const descriptor = openSync(path, 'r');
      await flushDescriptor(descriptor).finally(() => closeSync(descriptor));
    }),
  );
}

/** A name beside `path` that no other process uses. */
export function draftOf(path: string): string {
  return `${path}.${randomUUID()}`;
}

/** A reader sees the old text or the new, never a part. */
export async function replaceFile(path: string, text: string, options: { flush: boolean }): Promise<void> {
  const draft = draftOf(path);
  writeFileSync(draft, text, { mode: PRIVATE_FILE });
  if (options.flush) await flush(draft);
  renameSync(draft, path);
}

/** Renames before it returns, so that nobody finds half a folder under its name. */
export async function discard(path: string): Promise<void> {
  const discarded = draftOf(join(path, '..', 'discarded'));
  toleratingSync(() => renameSync(path, discarded), 'ENOENT');
  await rm(discarded, { recursive: true, force: true });
}
