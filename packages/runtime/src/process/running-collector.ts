import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { COLLECTOR_STOP_GRACE_MS } from '@outfall/collector-config';
import type { Ports } from '@outfall/domain';
import { DeliveryTally } from '../deliveries/delivery-tally.ts';
import type { Launch } from '../local/current-link.ts';
import { collectorConfigPath } from '../local/stored-revisions.ts';
import type { WorkloadFolder } from '../local/workload-folder.ts';
import { collectorEnvironment } from './collector-environment.ts';
import { describeFault } from './collector-fault.ts';
import { CollectorLog } from './collector-log.ts';
import { deleteDeliveries, storeDeliveries } from './stored-deliveries.ts';
import { LOOPBACK } from './stored-ports.ts';
import { runTethered, type TetheredProcess } from './tethered-process.ts';

const READY_TIMEOUT_MS = 30_000;
const READY_POLL_MS = 20;
const READING_INTERVAL_MS = 2_000;
const REQUEST_TIMEOUT_MS = 2_000;
const LAST_WORDS_CHARS = 8_000;

/** Logged once every port is bound. Until then, whoever answers the health check may be a stranger. */
const READY_MESSAGE = 'Everything is ready';

/** One collector process, from its start to its end. */
export class RunningCollector {
  readonly launch: Launch;
  /** True once the health check answers; false if the collector ends first, or is killed for taking too long. */
  readonly becameReady: Promise<boolean>;
  /** What a tenant may read of how it ended. By then it touches nothing more in the folder. */
  readonly ended: Promise<string>;
  isReady = false;
  wasStopped = false;

  readonly #folder: WorkloadFolder;
  readonly #ports: Ports;
  readonly #log: CollectorLog;
  readonly #process: TetheredProcess;
  readonly #gone = new AbortController();
  readonly #tally = new DeliveryTally();
  #lastWords = '';
  #isListening = false;
  #timedOut = false;

  constructor(binary: string, folder: WorkloadFolder, launch: Launch, ports: Ports) {
    this.launch = launch;
    this.#folder = folder;
    this.#ports = ports;
    this.#log = new CollectorLog(folder.path);
    this.#process = runTethered([binary, `--config=file:${collectorConfigPath(folder, launch.revision)}`], {
      env: collectorEnvironment(process.env),
      outputFd: this.#log.fd,
      graceMs: COLLECTOR_STOP_GRACE_MS,
    });
    void this.#process.ended.then(() => this.#gone.abort());
    this.becameReady = this.#awaitReady();
    this.ended = this.#watch();
  }

  async stop(): Promise<void> {
    this.isReady = false;
    this.wasStopped = true;
    await Promise.all([this.#process.stop(), this.ended]);
  }

  async kill(): Promise<void> {
    this.wasStopped = true;
    await Promise.all([this.#process.kill(), this.ended]);
  }

  async #awaitReady(): Promise<boolean> {
    const deadlineMs = performance.now() + READY_TIMEOUT_MS;
    while (await this.#survives(READY_POLL_MS)) {
      this.#readLog();
      if (this.#isListening && (await this.#get(this.#ports.health, '/')) !== undefined) {
        await this.#takeReading();
        this.isReady = !this.#gone.signal.aborted;
        return this.isReady;
      }
      this.#timedOut = performance.now() > deadlineMs;
      if (this.#timedOut) await this.#process.kill();
    }
    return false;
  }

  async #watch(): Promise<string> {
    const wasReady = await this.becameReady;
    while (await this.#survives(READING_INTERVAL_MS)) await this.#takeReading();
    this.isReady = false;
    this.#readLog();
    this.#log.close();
    await deleteDeliveries(this.#folder).catch(() => {});

    const ending = await this.#process.ended;
    if (this.#timedOut) return `The collector was not ready after ${READY_TIMEOUT_MS / 1000} s.`;
    if (wasReady) return `The collector ended unexpectedly (${ending}).`;
    const config = await readFile(collectorConfigPath(this.#folder, this.launch.revision), 'utf8').catch(
      () => '',
    );
    return `The collector could not start (${ending}).${describeFault(this.#lastWords, config)}`;
  }

  /** A reading that cannot be taken or stored is left out. Readers can tell from the age of the last one. */
  async #takeReading(): Promise<void> {
    const metrics = await this.#get(this.#ports.metrics, '/metrics');
    this.#readLog();
    if (metrics === undefined) return;
    await storeDeliveries(this.#folder, this.launch, this.#tally.deliveries(metrics)).catch(() => {});
  }

  #readLog(): void {
    for (const line of this.#log.newLines()) {
      this.#isListening ||= line.includes(READY_MESSAGE);
      this.#lastWords = `${this.#lastWords}\n${line}`.slice(-LAST_WORDS_CHARS);
      this.#tally.note(line);
    }
  }

  #survives(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.#gone.signal }).catch(() => false);
  }

  async #get(port: number, path: string): Promise<string | undefined> {
    try {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const response = await fetch(`http://${LOOPBACK}:${port}${path}`, { signal, redirect: 'error' });
      const text = await response.text();
      return response.ok ? text : undefined;
    } catch {
      return undefined;
    }
  }
}
