import { hasStatus } from './kubernetes-error.ts';

const TRIES = 5;

/** Runs a read and its write again when the object changed in between, as a status does while pods come and go. */
export async function retryingConflicts<T>(readAndWrite: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries += 1) {
    try {
      return await readAndWrite();
    } catch (error) {
      if (!hasStatus(error, 404, 409) || tries === TRIES) throw error;
    }
  }
}
