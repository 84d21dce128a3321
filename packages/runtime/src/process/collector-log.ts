import { closeSync, fstatSync, ftruncateSync, openSync, readSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { draftOf, PRIVATE_FILE } from '@outfall/disk';

const MAX_BYTES = 1024 * 1024;

/**
 * Where a collector writes its log: a file without a name, since the log can echo a credential.
 * A pipe would end the collector with SIGPIPE, before it had flushed, if the server were killed.
 */
export class CollectorLog {
  readonly fd: number;
  #readBytes = 0;

  constructor(folder: string) {
    const path = draftOf(join(folder, 'log'));
    this.fd = openSync(path, 'ax+', PRIVATE_FILE);
    unlinkSync(path);
  }

  /** The whole lines written since the last call; of a flood, the newest. */
  newLines(): string[] {
    const { size } = fstatSync(this.fd);
    const start = Math.max(this.#readBytes, size - MAX_BYTES);
    const bytes = Buffer.alloc(size - start);
    readSync(this.fd, bytes, { position: start });
    const end = bytes.lastIndexOf('\n') + 1;
    this.#readBytes = start + end;
    if (size > MAX_BYTES) {
      ftruncateSync(this.fd);
      this.#readBytes = 0;
    }
    return bytes.toString('utf8', 0, end).split('\n').filter(Boolean);
  }

  close(): void {
    closeSync(this.fd);
  }
}
