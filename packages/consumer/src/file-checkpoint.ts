import { readFile } from 'node:fs/promises';
import { replaceFile, tolerating } from '@outfall/disk';
import { formatCheckpoint, parseCheckpoint } from '@outfall/domain';
import type { CheckpointStore } from './options.ts';

/** Keeps the checkpoint in a file that a crash leaves whole. */
export function fileCheckpoint(path: string): CheckpointStore {
  return {
    async load() {
      const text = await tolerating(readFile(path, 'utf8'), 'ENOENT');
      if (text === undefined) return undefined;
      const checkpoint = parseCheckpoint(text.trim());
      if (checkpoint) return checkpoint;
      throw new Error(`${path} holds no checkpoint. Write a position into it, or remove it to start again.`);
    },
    save: (checkpoint) => replaceFile(path, `${formatCheckpoint(checkpoint)}\n`, { flush: true }),
  };
}
