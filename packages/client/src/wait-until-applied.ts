import type { Status } from '@outfall/contract';
import { FLEET_URI, formatUri } from '@outfall/domain/browser';
import type { OutfallClient } from './outfall-client.ts';
import { isOutage } from './outfall-error.ts';
import { addressOf } from './paths.ts';
import { sleep } from './sleep.ts';

const MAX_PAUSE_MS = 500;
const MIN_REQUEST_MS = 2000;

export interface WaitOptions {
  /** By default, all that the token covers. */
  readonly uri?: string;
  /** One command's. Failures from before it then do not count. By default, everything accepted so far. */
  readonly position?: number;
  /** By default 15 minutes, which outlasts the server's own deadline for a restart. */
  readonly timeoutMs?: number;
  /** Called with each status that falls short. */
  onProgress?(status: Status): unknown;
}

export interface Applied {
  /** What was waited for. */
  readonly position: number;
  /** False if the time ran out first. */
  readonly applied: boolean;
  readonly failures: Status['failures'];
}

/** Later commands do not prolong the wait, and a server that has answered once may restart during it. */
export async function waitUntilApplied(client: OutfallClient, options: WaitOptions = {}): Promise<Applied> {
  const { uri = FLEET_URI, position: own, timeoutMs = 900_000, onProgress } = options;
  const address = addressOf(uri);
  const scope = formatUri({ ...address, service: undefined });
  const deadline = performance.now() + timeoutMs;
  const leftMs = (): number => Math.ceil(deadline - performance.now());
  const read = (): Promise<Status> => client.status(scope, { timeoutMs: Math.max(leftMs(), MIN_REQUEST_MS) });

  let status = await read();
  // A command that changed nothing answers with its organization's position, which a database may never reach.
  const position = Math.min(status.head, own ?? Infinity);
  for (let round = 0; status.applied < position && leftMs() > 0; round++) {
    await onProgress?.(status);
    await sleep(Math.min(10 * 1.5 ** round, MAX_PAUSE_MS, leftMs()));
    status = (await read().catch(unlessOutage)) ?? status;
  }

  const failures = status.failures.filter(
    (failure) =>
      failure.position >= (own ?? 0) && (!address.service || failure.subject === formatUri(address)),
  );
  return { position, applied: status.applied >= position, failures };
}

function unlessOutage(error: unknown): undefined {
  if (!isOutage(error)) throw error;
}
