import { fstatSync, ftruncateSync, type Stats } from 'node:fs';
import { type FileHandle, open, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn, replaceFile, tolerating } from '@outfall/disk';

// The collector rotates by size, so a quiet workload's live file can span weeks, and it keeps that file open.
// Records' own times are the tenant's to choose. So each round notes how long each file is, and once a note is
// past the retention, the bytes that it covers are overwritten where they lie.

/** The file's first `bytes` were all there at `atMs`. */
interface Mark {
  readonly bytes: number;
  readonly atMs: number;
}

interface Ledger {
  readonly erasedBytes: number;
  readonly marks: readonly Mark[];
}

const EMPTY: Ledger = { erasedBytes: 0, marks: [] };
const LEDGERS = 'arrivals.json';
const MARK_INTERVAL_MS = 30 * 60_000;
const BLANK_BYTES = 256 * 1024;

/** Erases what was stored before `cutoffMs`, at most half an hour late. */
export async function expireDirectory(directory: string, cutoffMs: number): Promise<void> {
  const stored = (await tolerating(readFile(join(directory, LEDGERS), 'utf8'), 'ENOENT', 'ENOTDIR')) ?? '{}';
  const before = JSON.parse(stored) as Record<string, Ledger>;
  const after: Record<string, Ledger> = {};
  for (const name of namesIn(directory).filter((name) => name.endsWith('.jsonl'))) {
    const file = await tolerating(open(join(directory, name), 'r+'), 'ENOENT');
    if (!file) continue;
    try {
      const stats = await file.stat();
      // A rotation changes the name, and an inode's number is soon used again.
      const identity = `${stats.ino}-${stats.birthtimeMs}`;
      const ledger = await eraseBefore(file, withMark(before[identity] ?? EMPTY, stats), cutoffMs);
      const isRotated = name.includes('-');
      if (ledger.marks.length > 0) after[identity] = ledger;
      else if (isRotated) await rm(join(directory, name), { force: true });
      else if (!emptyUnlessGrown(file, stats)) after[identity] = ledger;
    } finally {
      await file.close();
    }
  }
  const text = JSON.stringify(after);
  if (text !== stored)
    await tolerating(replaceFile(join(directory, LEDGERS), text, { flush: true }), 'ENOENT');
}

function withMark(ledger: Ledger, stats: Stats): Ledger {
  const knownBytes = ledger.marks.at(-1)?.bytes ?? ledger.erasedBytes;
  if (stats.size === knownBytes) return ledger;
  if (stats.size < knownBytes) return withMark(EMPTY, stats);
  const intervalStartMs = stats.mtimeMs - (stats.mtimeMs % MARK_INTERVAL_MS);
  const earlier = ledger.marks.filter((mark) => mark.atMs < intervalStartMs);
  return { ...ledger, marks: [...earlier, { bytes: stats.size, atMs: stats.mtimeMs }] };
}

async function eraseBefore(file: FileHandle, ledger: Ledger, cutoffMs: number): Promise<Ledger> {
  const erasedBytes = ledger.marks.findLast((mark) => mark.atMs < cutoffMs)?.bytes ?? ledger.erasedBytes;
  for (let position = ledger.erasedBytes; position < erasedBytes; position += BLANK_BYTES) {
    const blank = Buffer.alloc(Math.min(BLANK_BYTES, erasedBytes - position));
    await file.write(blank, 0, blank.length, position);
  }
  return { erasedBytes, marks: ledger.marks.filter((mark) => mark.bytes > erasedBytes) };
}

/** Synchronous, to leave the collector next to no time for a write between the look and the cut. */
function emptyUnlessGrown(file: FileHandle, stats: Stats): boolean {
  if (fstatSync(file.fd).size !== stats.size) return false;
  if (stats.size > 0) ftruncateSync(file.fd);
  return true;
}
