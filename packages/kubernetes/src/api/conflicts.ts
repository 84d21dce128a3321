import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus } from './kubernetes-error.ts';

const TRIES = 8;
const FIRST_PAUSE_MS = 20;

/** Runs a read and its write again when the object changed in between, as a status does while pods come and go. */
export async function retryingConflicts<T>(readAndWrite: (isFirst: boolean) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries += 1) {
    try {
      return await readAndWrite(tries === 1);
    } catch (error) {
      if (!hasStatus(error, 404, 409) || tries === TRIES) throw error;
      await sleep(randomInt(FIRST_PAUSE_MS * 2 ** (tries - 1)));
    }
  }
}
