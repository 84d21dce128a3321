import { setTimeout as sleep } from 'node:timers/promises';
import { OutfallClient } from '@outfall/client';
import type { Storm } from './faults/storms.ts';
import { WATCHED, Writers } from './load/writers.ts';
import type { Random } from './random.ts';
import { awaitResumption, type Resumption } from './resumption.ts';
import { PodWatch } from './system/pod-watch.ts';
import { type Receiver, startReceiver } from './system/receiver.ts';
import type { System } from './system/system.ts';

/** A storm's faults begin within this span, once the writers have had time to get going. */
const ONSET_MS = [400, 3000] as const;
/** Far beyond the target. Past it, work counts as stuck and not as slow. */
const STUCK_MS = 90_000;

export interface Weathered {
  readonly name: string;
  /** The name of each fault that found something to strike. */
  readonly struck: readonly string[];
  readonly resumption: Resumption;
}

/** A system under test, with its clients and with all who watch it. */
export class Soak {
  readonly system: System;
  readonly receiver: Receiver;
  readonly client: OutfallClient;
  readonly writers: Writers;
  readonly pods: PodWatch;
  readonly #stuck = new AbortController();

  private constructor(system: System, receiver: Receiver) {
    this.system = system;
    this.receiver = receiver;
    this.client = new OutfallClient({
      url: system.apis[0]?.replica.url ?? '',
      token: system.token,
      retries: 0,
    });
    this.writers = new Writers(system, this.#stuck.signal);
    this.pods = new PodWatch(system.dataDir, WATCHED);
  }

  static async start(system: System): Promise<Soak> {
    const soak = new Soak(system, await startReceiver());
    await soak.client.addWebhook('pxt://', { url: soak.receiver.url, after: 0 });
    await soak.settle(soak.writers.createFleet());
    return soak;
  }

  /** The writers stop when the storm does, since later writes would wake what it left asleep and hide that. */
  async weather({ name, faults }: Storm, random: Random): Promise<Weathered> {
    const calm = new AbortController();
    const writing = this.writers.write(random.fork(), calm.signal);
    const strikes = faults.map(async (fault) => {
      const own = random.fork();
      await sleep(own.between(...ONSET_MS));
      return (await fault.strike(own)) ? [fault.name] : [];
    });
    const struck = await Promise.all(strikes).finally(() => calm.abort());
    const resumption = await this.settle(Promise.all([writing, this.writers.probe()]));
    return { name, struck: struck.flat(), resumption };
  }

  /** Waits until all that was `written` is applied, and notes what every pod runs at that moment. */
  async settle(written: Promise<unknown>): Promise<Resumption> {
    const deadline = setTimeout(() => this.#stuck.abort(), STUCK_MS);
    try {
      const { client, receiver } = this;
      const { head, resumption } = await awaitResumption(written, {
        client,
        receiver,
        giveUp: this.#stuck.signal,
      });
      this.pods.settledAt(head);
      return resumption;
    } finally {
      clearTimeout(deadline);
    }
  }

  async close(): Promise<void> {
    this.#stuck.abort();
    this.pods.close();
    await this.system.close();
    this.receiver.close();
  }
}
