import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { COLLECTOR_STOP_GRACE_MS } from '@outfall/collector-config';
import { lockFolder, PRIVATE_FOLDER } from '@outfall/disk';
import type { Turns } from '@outfall/domain';
import { readCurrent } from '../local/current-link.ts';
import { storedFolders, type WorkloadFolder } from '../local/workload-folder.ts';
import { CollectorSearch } from './collector-search.ts';
import { Slots } from './slots.ts';
import { type Machine, SupervisedPod } from './supervised-pod.ts';

const PREDECESSOR_WAIT_MS = COLLECTOR_STOP_GRACE_MS + 2_000;

export interface ProcessSettings {
  readonly dataDir: string;
  /** The collector's binary, where it is not to be searched for. */
  readonly collector?: string;
  readonly maxCollectors: number;
  readonly logger: Machine['logger'];
}

/** Holds the data folder's lock, and a pod for each workload that has an intent. */
export class Supervisor {
  readonly #dataDir: string;
  readonly #machine: Machine;
  readonly #pods = new Map<string, SupervisedPod>();
  /** Until when each workload that ran before may have an earlier server's collector on its ports. */
  readonly #predecessorsUntilMs = new Map<string, number>();
  #unlock: (() => Promise<void>) | undefined;
  #isActive = false;

  constructor(settings: ProcessSettings, turns: Turns, changed: (workloadId: string) => void) {
    this.#dataDir = settings.dataDir;
    this.#machine = {
      search: new CollectorSearch(settings.collector, () => this.#wakeAll()),
      slots: new Slots(settings.maxCollectors),
      turns,
      logger: settings.logger,
      mayHavePredecessor: (id) => performance.now() < (this.#predecessorsUntilMs.get(id) ?? 0),
      changed,
    };
  }

  get notice(): string | undefined {
    return this.#machine.search.notice;
  }

  async start(): Promise<void> {
    const lock = resolve(this.#dataDir, 'supervisor');
    await mkdir(lock, { recursive: true, mode: PRIVATE_FOLDER });
    this.#unlock = await lockFolder(
      lock,
      `Another Outfall process runs the collectors of ${this.#dataDir}. ` +
        'Stop it, or give this one another OUTFALL_DATA_DIR. The process runtime takes one restart worker.',
    );
    await this.#machine.search.find();
    for (const folder of storedFolders(this.#dataDir)) {
      const pod = this.podOf(folder);
      if (!readCurrent(folder)) continue;
      // Those that ran before get their slots back, ahead of any that were waiting for one.
      this.#machine.slots.take(pod);
      this.#predecessorsUntilMs.set(folder.id, performance.now() + PREDECESSOR_WAIT_MS);
    }
    this.#isActive = true;
    this.#wakeAll();
  }

  podOf(folder: WorkloadFolder): SupervisedPod {
    return this.#pods.getOrInsertComputed(folder.id, () => new SupervisedPod(folder, this.#machine));
  }

  /** Before the lock is held and once it is about to be released, an intent is only stored. */
  wake(folder: WorkloadFolder): void {
    const pod = this.podOf(folder);
    if (this.#isActive) pod.wake();
  }

  /** A deleted workload has nothing worth flushing. */
  async kill(folder: WorkloadFolder): Promise<void> {
    await this.#pods.get(folder.id)?.close('kill');
    this.#pods.delete(folder.id);
  }

  async stop(): Promise<void> {
    this.#isActive = false;
    await Promise.all([...this.#pods.values()].map((pod) => pod.close('stop')));
    await this.#machine.search.stop();
    await this.#unlock?.();
  }

  #wakeAll(): void {
    if (this.#isActive) for (const pod of this.#pods.values()) pod.wake();
  }
}
