import { setTimeout as sleep } from 'node:timers/promises';

const GAP_MS = 20;

/** Sends a channel's first notification at once, and merges those that follow into one per gap. */
export class Notifier {
  readonly #send: (channel: string) => Promise<void>;
  readonly #due = new Set<string>();
  readonly #sending = new Map<string, Promise<void>>();

  /** `send` must not reject. */
  constructor(send: (channel: string) => Promise<void>) {
    this.#send = send;
  }

  notify(channel: string): void {
    this.#due.add(channel);
    if (!this.#sending.has(channel)) this.#sending.set(channel, this.#drain(channel));
  }

  async flush(): Promise<void> {
    await Promise.all(this.#sending.values());
  }

  async #drain(channel: string): Promise<void> {
    while (this.#due.delete(channel)) await Promise.all([this.#send(channel), sleep(GAP_MS)]);
    this.#sending.delete(channel);
  }
}
