import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../random.ts';
import type { System } from '../system/system.ts';
import { drawWrites, ORGANIZATIONS, WORKLOADS } from './draw-write.ts';
import { send } from './send.ts';
import type { Sent, Write } from './write.ts';

const WRITERS = 6;
const MAX_PAUSE_MS = 200;
/** The writers leave it alone, so a write to it is never refused. */
const PROBE_ORGANIZATION = 'pxt://probe';
const PROBE = `${PROBE_ORGANIZATION}:db`;

export const WATCHED = [...WORKLOADS, PROBE];

/** The clients, and their record of all that they sent and were told. */
export class Writers {
  readonly record: Sent[] = [];
  readonly #system: System;
  readonly #giveUp: AbortSignal;
  readonly #versions = new Map<string, number>();
  #writes = 0;

  constructor(system: System, giveUp: AbortSignal) {
    this.#system = system;
    this.#giveUp = giveUp;
  }

  async createFleet(): Promise<void> {
    for (const uri of [...ORGANIZATIONS, PROBE_ORGANIZATION, ...WATCHED]) {
      await this.send({ id: this.#nextId(), uri, keyed: true, verb: 'create' });
    }
  }

  /** Ends once `stop` is aborted and each write in hand has its outcome. */
  async write(random: Random, stop: AbortSignal): Promise<void> {
    const writer = async (own: Random): Promise<void> => {
      for (const write of drawWrites(own.fork(), () => this.#nextId(), this.#versions)) {
        if (stop.aborted) return;
        const routing = own.fork();
        await this.send(write, () => routing.between(0, this.#system.apis.length - 1));
        await sleep(own.between(0, MAX_PAUSE_MS), undefined, { signal: stop }).catch(() => {});
      }
    };
    await Promise.all(Array.from({ length: WRITERS }, () => writer(random.fork())));
  }

  /** A save that needs every service, through each replica of the API. */
  async probe(): Promise<void> {
    const saves = this.#system.apis.map((_, api) => {
      const id = this.#nextId();
      const edit = { set: { A: id }, unset: [], apply: 'auto' } as const;
      return this.send({ id, uri: PROBE, keyed: true, verb: 'save', ...edit }, () => api);
    });
    await Promise.all(saves);
  }

  async send(write: Write, api = (): number => 0): Promise<void> {
    const { token, apis } = this.#system;
    const url = (): string => `http://127.0.0.1:${apis[api()]?.proxy.port}`;
    const sent = await send(write, { token, url, giveUp: this.#giveUp });
    this.record.push(sent);
    if (sent.outcome.is === 'acknowledged' && sent.outcome.version) {
      this.#versions.set(write.uri, sent.outcome.version);
    }
  }

  #nextId(): string {
    return `write-${++this.#writes}`;
  }
}
