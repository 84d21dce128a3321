import { createReadStream } from 'node:fs';
import { Refusal } from '@outfall/domain';
import { UsageError } from '../failure.ts';
import { askHidden, isInteractive } from '../terminal/prompt.ts';

export const STDIN = '-';

const MAX_INPUT_BYTES = 2 ** 20;

/** A file or stdin. No error quotes the path, because a value is easily typed in its place. */
export async function* streamInput(path: string, subject = 'The file'): AsyncGenerator<Buffer> {
  try {
    yield* path === STDIN ? process.stdin : createReadStream(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Refusal('invalid', `${subject} cannot be read (${code}). Check its path.`);
  }
}

/** The whole of a file or stdin, or nothing if it is longer than that. */
export async function readAtMost(
  maxBytes: number,
  path: string,
  subject?: string,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of streamInput(path, subject)) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readInput(path: string): Promise<Buffer> {
  const bytes = await readAtMost(MAX_INPUT_BYTES, path);
  if (bytes) return bytes;
  throw new Refusal('too_large', `${nameOf(path)} holds more than 1 MiB, the most that one save takes.`);
}

/**
 * One value, less the line break that editors and `echo` end it with. A terminal is asked without echo.
 * An empty one is refused, since it more likely comes from a command that failed than from a wish to erase.
 */
export async function readValue(label: string, path = STDIN): Promise<string> {
  const value = path === STDIN && isInteractive() ? await askHidden(label) : await readFileValue(path);
  if (value === '') throw new UsageError(`${nameOf(path)} gave no value, so nothing was changed.`);
  return value;
}

async function readFileValue(path: string): Promise<string> {
  const { readText } = await import('../files/text.ts');
  return readText(await readInput(path), 'the value').replace(/\n$/, '');
}

function nameOf(path: string): string {
  return path === STDIN ? 'Stdin' : 'The file';
}
