import { randomUUID } from 'node:crypto';
import { open, readdir, rename, writeFile } from 'node:fs/promises';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Undefined where the call fails with one of the system error codes given. */
export async function tolerating<T>(call: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** The names in a folder; none where there is no such folder. */
export async function namesIn(folder: string): Promise<string[]> {
  return (await tolerating(readdir(folder), 'ENOENT', 'ENOTDIR')) ?? [];
}

/** Makes files' contents and folders' entries survive a power cut. Together, they share a journal commit. */
export async function flush(...paths: string[]): Promise<void> {
  await Promise.all(
    paths.map(async (path) => {
      const handle = await open(path);
      await handle.sync().finally(() => handle.close());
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
  await writeFile(draft, text, { mode: PRIVATE_FILE, ...options });
  await rename(draft, path);
}
