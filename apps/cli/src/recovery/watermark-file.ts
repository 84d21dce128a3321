import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DATA_FILES, flush, namesIn, PRIVATE_FILE, PRIVATE_FOLDER } from '@outfall/disk';
import type { Watermark } from '@outfall/event-store';

// The watermark is an empty file, and its name says how far the embedded database has got. A name cannot be torn,
// and a backup of the whole data folder, copied over it, adds an older name and leaves the newer one.

const NAME = /^(\d+)-(\d+)-(\d+)$/;
const LOWEST: Watermark = { epoch: 0, starts: 0, position: 0 };

export function compareWatermarks(a: Watermark, b: Watermark): number {
  return a.epoch - b.epoch || a.starts - b.starts || a.position - b.position;
}

export function highestWatermark(dataDir: string): Watermark | undefined {
  return watermarksIn(dataDir).at(-1);
}

export async function ensureWatermark(dataDir: string): Promise<Watermark> {
  const found = highestWatermark(dataDir);
  if (found) return found;
  await mkdir(folderOf(dataDir), { recursive: true, mode: PRIVATE_FOLDER });
  await writeFile(pathOf(dataDir, LOWEST), '', { mode: PRIVATE_FILE });
  await flush(pathOf(dataDir, LOWEST), folderOf(dataDir), dataDir);
  return LOWEST;
}

/** For a new database, which owes nothing to the one that was here before. */
export async function resetWatermark(dataDir: string): Promise<void> {
  await rm(folderOf(dataDir), { recursive: true, force: true });
  await ensureWatermark(dataDir);
}

/** Call it after the commit, so that no crash leaves the watermark ahead of the database. */
export async function raiseWatermark(dataDir: string, to: Watermark): Promise<void> {
  const from = await ensureWatermark(dataDir);
  if (compareWatermarks(to, from) <= 0) return;
  for (const older of watermarksIn(dataDir).slice(0, -1)) await rm(pathOf(dataDir, older));
  await rename(pathOf(dataDir, from), pathOf(dataDir, to));
  await flush(folderOf(dataDir));
}

/** Renaming keeps it. A restore that deletes the newer name, as `rsync --delete` does, has to create a file. */
export async function watermarkCreatedNs(dataDir: string): Promise<bigint | undefined> {
  const watermark = highestWatermark(dataDir);
  if (!watermark) return undefined;
  // Where Node cannot learn creation times it gives the time of the last change, which a rename moves.
  const changedSinceCreation = await stat(join(dataDir, DATA_FILES.database), { bigint: true });
  if (changedSinceCreation.birthtimeNs === changedSinceCreation.ctimeNs) return 0n;
  return (await stat(pathOf(dataDir, watermark), { bigint: true })).birthtimeNs;
}

function watermarksIn(dataDir: string): Watermark[] {
  return namesIn(folderOf(dataDir))
    .flatMap((name) => {
      const [, epoch, starts, position] = NAME.exec(name) ?? [];
      return epoch ? [{ epoch: Number(epoch), starts: Number(starts), position: Number(position) }] : [];
    })
    .sort(compareWatermarks);
}

function folderOf(dataDir: string): string {
  return join(dataDir, DATA_FILES.watermark);
}

function pathOf(dataDir: string, { epoch, starts, position }: Watermark): string {
  return join(folderOf(dataDir), `${epoch}-${starts}-${position}`);
}
