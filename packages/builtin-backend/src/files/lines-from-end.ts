import type { FileHandle } from 'node:fs/promises';

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

/** The lines of the file's first `size` bytes, last first. Of a longer line, about the last `maxLineBytes`. */
export async function* linesFromEnd(
  file: FileHandle,
  size: number,
  maxLineBytes: number,
): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let heldBytes = 0;
  for (let end = size; end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    let { buffer: chunk } = await file.read(Buffer.alloc(end - start), { position: start });
    for (;;) {
      const newline = chunk.lastIndexOf(NEWLINE);
      const piece = chunk.subarray(newline + 1);
      if (heldBytes < maxLineBytes) pieces.push(piece);
      heldBytes += piece.length;
      if (newline < 0) break;
      if (heldBytes > 0) yield Buffer.concat(pieces.reverse());
      pieces = [];
      heldBytes = 0;
      chunk = chunk.subarray(0, newline);
    }
  }
  if (heldBytes > 0) yield Buffer.concat(pieces.reverse());
}
