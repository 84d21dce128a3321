import type { ControllerView } from './controller-view.ts';

export const MAX_REPAIRS = 3;
/** A repair that holds this long was no fight with another controller, so the count starts again. */
const FORGIVEN_AFTER_MS = 3_600_000;

interface Entry {
  readonly uid: string;
  readonly attempt: number;
  readonly repairedAtMs: readonly number[];
  readonly forgivenAtMs: number;
}

/** An attempt that was applied and has been undone. */
type Drift = Pick<Entry, 'attempt' | 'repairedAtMs'>;

/**
 * Counts the repairs of each workload's attempt. The count is on the receipt too, for other workers, but
 * whoever replaces a whole controller takes the receipt with it.
 */
export class DriftLedger {
  readonly #entries = new Map<string, Entry>();

  check(workloadId: string, view: ControllerView, nowMs: number): Drift | undefined {
    const receipt = view.receipt?.workload === workloadId ? view.receipt : undefined;
    const attempt = receipt?.intent?.attempt;
    let entry = this.#entries.get(workloadId);
    if (entry?.uid !== view.uid || entry.attempt < (attempt ?? 0)) {
      if (attempt === undefined) return undefined;
      entry = { uid: view.uid, attempt, repairedAtMs: [], forgivenAtMs: 0 };
    }

    const { forgivenAtMs } = entry;
    const isCurrent = attempt === entry.attempt;
    const times = new Set([...entry.repairedAtMs, ...((isCurrent && receipt?.repairedAtMs) || [])]);
    entry = { ...entry, repairedAtMs: [...times].filter((atMs) => atMs > forgivenAtMs) };

    const holds = isCurrent && !view.hasDrifted;
    const lastMs = Math.max(forgivenAtMs, ...entry.repairedAtMs);
    if (holds && nowMs - lastMs >= FORGIVEN_AFTER_MS)
      entry = { ...entry, repairedAtMs: [], forgivenAtMs: lastMs };
    this.#entries.set(workloadId, entry);
    return holds ? undefined : entry;
  }

  /** The receipt on this view is known to be the right one, even if a higher attempt was seen before. */
  confirm(workloadId: string, view: ControllerView, nowMs: number): void {
    if (this.#entries.get(workloadId)?.attempt !== view.receipt?.intent?.attempt) this.forget(workloadId);
    this.check(workloadId, view, nowMs);
  }

  forget(workloadId: string): void {
    this.#entries.delete(workloadId);
  }
}
