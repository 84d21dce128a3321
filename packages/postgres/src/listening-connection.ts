import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, ClientConfig } from 'pg';
import type { Logger } from 'pino';

const RECONNECT_MS = 500;
const PROBE_MS = 10_000;

/** Has no sender when it only says that notifications may have been missed. */
type Heard = (channel: string, sender?: string) => void;

/** The one connection that runs LISTEN. It opens with the first channel, and reopens until it is closed. */
export class ListeningConnection {
  readonly #config: ClientConfig;
  readonly #heard: Heard;
  readonly #logger: Logger;
  readonly #channels = new Set<string>();
  #running: Promise<void> | undefined;
  #interrupt = new AbortController();
  #closed = false;
  #warned = false;

  constructor(config: ClientConfig, heard: Heard, logger: Logger) {
    this.#config = config;
    this.#heard = heard;
    this.#logger = logger;
  }

  add(channel: string): void {
    if (this.#channels.has(channel)) return;
    this.#channels.add(channel);
    this.#interrupt.abort();
    this.#running ??= this.#run();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#interrupt.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { Client } = await import('pg');
    while (!this.#closed) {
      let client: Client | undefined;
      try {
        client = new Client(this.#config);
        await this.#listen(client);
      } catch (error) {
        this.#warn(error as NodeJS.ErrnoException);
      }
      await client?.end();
      await this.#pause(RECONNECT_MS);
    }
  }

  async #listen(client: Client): Promise<void> {
    client.on('error', () => this.#interrupt.abort());
    client.on('notification', ({ channel, payload }) => this.#heard(channel, payload));
    await client.connect();

    const established = new Set<string>();
    while (!this.#closed) {
      // Repeating LISTEN changes nothing, and exposes a connection that died in silence.
      for (const channel of this.#channels) {
        await client.query(`listen ${client.escapeIdentifier(channel)}`);
        if (!established.has(channel)) this.#heard(channel);
        established.add(channel);
      }
      this.#warned = false;
      await this.#pause(PROBE_MS);
    }
  }

  async #pause(durationMs: number): Promise<void> {
    if (this.#closed) return;
    await sleep(durationMs, undefined, { signal: this.#interrupt.signal }).catch(() => {});
    this.#interrupt = new AbortController();
  }

  #warn({ message, code }: NodeJS.ErrnoException): void {
    if (this.#warned || this.#closed) return;
    this.#warned = true;
    this.#logger.warn(
      { reason: message || code },
      'Cannot listen to Postgres; polling until that works again',
    );
  }
}
