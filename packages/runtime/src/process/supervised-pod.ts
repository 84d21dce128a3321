import { isDeepStrictEqual } from 'node:util';
import type { Turns } from '@outfall/domain';
import type { Logger } from 'pino';
import { dropCurrent, isSameLaunch, type Launch, readCurrent, switchCurrent } from '../local/current-link.ts';
import { localPod, missingRevision } from '../local/local-pod.ts';
import { readIntent } from '../local/stored-intent.ts';
import { collectorConfigPath, hasRevision } from '../local/stored-revisions.ts';
import { isSuperseded, SUPERSEDED, type WorkloadFolder } from '../local/workload-folder.ts';
import type { Intent, Observation } from '../runtime.ts';
import type { CollectorSearch } from './collector-search.ts';
import { ReconcileLoop } from './reconcile-loop.ts';
import { RunningCollector } from './running-collector.ts';
import type { Slots } from './slots.ts';
import { portsOf, takenPort } from './stored-ports.ts';
import { configProblem } from './validate-config.ts';

/** This many crashes, none after a steady run, are a failure and no longer an accident. */
const CRASH_LOOP = 3;
const STEADY_RUN_MS = 60_000;

/** What the pods of one supervisor share. */
export interface Machine {
  readonly search: CollectorSearch;
  readonly slots: Slots;
  readonly turns: Turns;
  readonly logger: Pick<Logger, 'warn' | 'error'>;
  /** Whether a killed server's collector may still be flushing, and holding the workload's ports. */
  mayHavePredecessor(workloadId: string): boolean;
  changed(workloadId: string): void;
}

type Condition = Pick<Observation, 'phase' | 'detail'>;

const DONE: Condition = { phase: 'done' };

/** Keeps one workload's collector in step with its stored intent. */
export class SupervisedPod {
  readonly #folder: WorkloadFolder;
  readonly #machine: Machine;
  readonly #loop = new ReconcileLoop(() => this.#pass());
  #collector: RunningCollector | undefined;
  #reported: { intent: Intent; condition: Condition } | undefined;
  #crashes = 0;

  constructor(folder: WorkloadFolder, machine: Machine) {
    this.#folder = folder;
    this.#machine = machine;
  }

  wake(): void {
    this.#loop.wake();
  }

  /** The condition under an earlier intent says nothing about this one. */
  observe(intent: Intent): Observation {
    const condition = isDeepStrictEqual(this.#reported?.intent, intent)
      ? this.#reported?.condition
      : undefined;
    const pods = this.#collector ? [localPod(this.#collector.launch.revision, this.#collector.isReady)] : [];
    return { intent, phase: 'progressing', ...condition, pods };
  }

  async close(ending: 'stop' | 'kill'): Promise<void> {
    await Promise.all([this.#loop.close(), this.#collector?.[ending]()]);
    this.#machine.slots.release(this);
  }

  async #pass(): Promise<void> {
    let intent: Intent | undefined;
    try {
      intent = readIntent(this.#folder);
      if (intent?.attempt !== this.#reported?.intent.attempt) this.#forgetSetbacks();
      if (intent) this.#report(intent, await this.#follow(intent));
    } catch (err) {
      if (this.#loop.closing.aborted) return;
      this.#machine.logger.error({ err, workload: this.#folder.id }, 'could not supervise a collector');
      const condition = this.#setback(
        'waiting',
        "Outfall could not use this machine's files. Its log tells why.",
      );
      if (intent) this.#report(intent, condition);
    }
  }

  async #follow(intent: Intent): Promise<Condition> {
    const { search, slots, turns } = this.#machine;
    if (intent.state === 'stopped' || isSuperseded(this.#folder)) {
      await this.#stopCollector();
      slots.release(this);
      await turns.take(this.#folder.home, () => dropCurrent(this.#folder));
      return intent.state === 'stopped' ? DONE : SUPERSEDED;
    }
    if (this.#collector?.isReady && isSameLaunch(this.#collector.launch, intent)) return DONE;

    const binary = await search.find();
    if (binary === undefined) return { phase: 'waiting', detail: search.advice };
    if (!slots.take(this)) {
      const detail = `This machine already runs ${slots.size} collectors, the most that OUTFALL_MAX_COLLECTORS allows. This one starts when another stops.`;
      return { phase: 'failed', detail };
    }
    return this.#switchTo(binary, { revision: intent.revision, request: intent.request });
  }

  async #switchTo(binary: string, launch: Launch): Promise<Condition> {
    const current = readCurrent(this.#folder);
    if (isSameLaunch(current, launch)) return this.#run(binary, launch);

    const problem = hasRevision(this.#folder, launch.revision)
      ? await configProblem(binary, collectorConfigPath(this.#folder, launch.revision), this.#loop.closing)
      : missingRevision(launch.revision);
    if (problem) {
      if (!current) this.#machine.slots.release(this);
      else if (!this.#collector) await this.#run(binary, current);
      return this.#setback('failed', problem);
    }

    await this.#stopCollector();
    this.#loop.closing.throwIfAborted();
    await this.#machine.turns.take(this.#folder.home, async () => {
      if (!isSuperseded(this.#folder)) await switchCurrent(this.#folder, launch);
    });
    return this.#run(binary, launch);
  }

  async #run(binary: string, launch: Launch): Promise<Condition> {
    await this.#stopCollector();
    const ports = await portsOf(this.#folder);
    const taken = await takenPort(ports);
    if (taken !== undefined && this.#machine.mayHavePredecessor(this.#folder.id)) {
      this.#loop.resetBackoff();
      return this.#setback('progressing', 'The collector that ran before is still flushing.');
    }
    if (taken !== undefined) {
      return this.#setback(
        'failed',
        `Another program listens on port ${taken}. The collector starts once it is free.`,
      );
    }

    this.#loop.closing.throwIfAborted();
    const collector = new RunningCollector(binary, this.#folder, launch, ports);
    this.#collector = collector;
    if (!(await collector.becameReady)) {
      this.#collector = undefined;
      return this.#setback('failed', await collector.ended);
    }
    const readySinceMs = performance.now();
    void collector.ended.then((detail) => this.#ended(collector, detail, performance.now() - readySinceMs));
    return DONE;
  }

  async #stopCollector(): Promise<void> {
    await this.#collector?.stop();
    this.#collector = undefined;
  }

  #ended(collector: RunningCollector, detail: string, ranMs: number): void {
    if (collector.wasStopped) return;
    this.#collector = undefined;
    if (ranMs > STEADY_RUN_MS) this.#forgetSetbacks();
    const condition = this.#setback(++this.#crashes < CRASH_LOOP ? 'progressing' : 'failed', detail);
    if (this.#reported?.condition.phase === 'done') this.#report(this.#reported.intent, condition);
  }

  #setback(phase: Condition['phase'], detail: string): Condition {
    this.#loop.retryLater();
    return { phase, detail };
  }

  #forgetSetbacks(): void {
    this.#crashes = 0;
    this.#loop.resetBackoff();
  }

  #report(intent: Intent, condition: Condition): void {
    if (this.#loop.closing.aborted || isDeepStrictEqual(this.#reported, { intent, condition })) return;
    this.#reported = { intent, condition };
    if (condition.phase !== 'waiting' && condition.detail) {
      this.#machine.logger.warn({ workload: this.#folder.id, folder: this.#folder.path }, condition.detail);
    }
    this.#machine.changed(this.#folder.id);
  }
}
