import { setTimeout as sleep } from 'node:timers/promises';
import type { OutfallClient } from '@outfall/client';
import type { Status } from '@outfall/contract';
import type { Receiver } from './system/receiver.ts';

const POLL_MS = 100;

/** Milliseconds from the healing of a storm's last fault until nothing at all was left to do, by stage. */
export interface Resumption {
  /** Every write in hand has its answer, and each replica of the API has taken a new one. */
  readonly writes: number;
  readonly pods: number;
  readonly kafka: number;
  readonly webhook: number;
}

export interface Watching {
  readonly client: OutfallClient;
  readonly receiver: Receiver;
  readonly giveUp: AbortSignal;
}

/** Waits for `written`, and then until Outfall says that it has settled. Answers with the log's head at that time. */
export async function awaitResumption(
  written: Promise<unknown>,
  { client, receiver, giveUp }: Watching,
): Promise<{ head: number; resumption: Resumption }> {
  const healedAt = performance.now();
  await written;
  const writes = performance.now() - healedAt;
  const doneAt: Partial<Record<keyof Resumption, number>> = { writes };

  for (let status: Status | undefined; ; await sleep(POLL_MS)) {
    if (giveUp.aborted) throw new Error(`Work did not resume. The last status: ${JSON.stringify(status)}`);
    status = await client.status().catch(() => undefined);
    if (!status) continue;
    const { head, applied, settled } = status;
    const done = {
      pods: applied === head,
      kafka: settled,
      webhook: settled && receiver.events.findLast(({ position }) => position === head) !== undefined,
    };
    for (const stage of ['pods', 'kafka', 'webhook'] as const) {
      doneAt[stage] = done[stage] ? (doneAt[stage] ?? performance.now() - healedAt) : undefined;
    }
    if (done.webhook && done.pods) return { head, resumption: doneAt as Resumption };
  }
}
