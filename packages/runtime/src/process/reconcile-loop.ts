const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;

/** Runs a pass whenever it is woken, one at a time, and backs off after setbacks. The pass must not throw. */
export class ReconcileLoop {
  readonly #pass: () => Promise<void>;
  readonly #closing = new AbortController();
  #running: Promise<void> | undefined;
  #isDue = false;
  #retry: NodeJS.Timeout | undefined;
  #setbacks = 0;

  constructor(pass: () => Promise<void>) {
    this.#pass = pass;
  }

  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  wake(): void {
    if (this.closing.aborted) return;
    this.#isDue = true;
    this.#running ??= this.#run();
  }

  retryLater(): void {
    if (this.closing.aborted) return;
    clearTimeout(this.#retry);
    this.#retry = setTimeout(
      () => this.wake(),
      Math.min(FIRST_RETRY_MS * 2 ** this.#setbacks++, LAST_RETRY_MS),
    );
  }

  resetBackoff(): void {
    this.#setbacks = 0;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#retry);
    await this.#running;
  }

  async #run(): Promise<void> {
    while (this.#isDue && !this.closing.aborted) {
      this.#isDue = false;
      await this.#pass();
    }
    this.#running = undefined;
  }
}
