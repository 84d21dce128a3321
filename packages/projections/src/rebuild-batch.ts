import { type ChangeEvent, type Event, isEffect } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { EffectFold } from './fold-effects.ts';
import { type KeyVersion, keyVersionsOf, storeKeyVersions } from './key-versions.ts';
import { foldRolloutControls } from './rollouts.ts';
import type { Statuses } from './workloads.ts';

/** Of events, or of keys. A status is stored once per batch, and two batches are in memory at a time. */
const MAX_BATCH = 16_000;

export type ReadStatuses = (ids: readonly string[]) => Promise<Statuses>;

/** What a stretch of the log adds to the projections. It keeps the results and lets the events go. */
export class RebuildBatch {
  /** Of the last event that it holds. */
  position: number;
  readonly #after: number;
  readonly #effects = new EffectFold();
  readonly #keys: KeyVersion[][] = [];
  readonly #controls: ChangeEvent[] = [];
  readonly #earlier: Statuses;
  #keyCount = 0;

  /** `earlier` are statuses that may not have been stored yet. */
  constructor(after: number, earlier: Statuses = new Map()) {
    this.position = after;
    this.#after = after;
    this.#earlier = earlier;
  }

  get isFull(): boolean {
    return Math.max(this.position - this.#after, this.#keyCount) >= MAX_BATCH;
  }

  async add(events: readonly Event[], read: ReadStatuses): Promise<void> {
    const changes = events.filter((event) => !isEffect(event)) as ChangeEvent[];
    const keys = keyVersionsOf(changes);
    this.#keys.push(keys);
    this.#keyCount += keys.length;
    this.#controls.push(...changes.filter(({ type }) => type.startsWith('outfall.rollout.')));

    const effects = events.filter(isEffect);
    const ids = [...new Set(effects.map(({ data }) => data.workload.id))];
    const unknown = ids.filter((id) => !this.#effects.changed.has(id) && !this.#earlier.has(id));
    const before = new Map(unknown.length > 0 ? await read(unknown) : []);
    for (const id of ids) {
      const status = this.#earlier.get(id);
      if (status) before.set(id, status);
    }
    this.#effects.add(before, effects);
    this.position = events.at(-1)?.position ?? this.position;
  }

  async store(trx: Db): Promise<void> {
    await storeKeyVersions(trx, this.#keys.flat());
    await this.#effects.store(trx);
    await foldRolloutControls(trx, this.#controls);
  }

  /** It can be filled while this one is being stored, once those before are. */
  next(): RebuildBatch {
    return new RebuildBatch(this.position, this.#effects.changed);
  }
}
