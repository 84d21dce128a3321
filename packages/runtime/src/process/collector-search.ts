import { findCollector } from '@outfall/collector-binary';

const SEARCH_INTERVAL_MS = 1_000;

/** Finds the collector's binary, and keeps looking while there is none. */
export class CollectorSearch {
  readonly #configured: string | undefined;
  readonly #appeared: () => void;
  #looking: Promise<string | undefined> | undefined;
  #whileMissing: NodeJS.Timeout | undefined;

  constructor(configured: string | undefined, appeared: () => void) {
    this.#configured = configured;
    this.#appeared = appeared;
  }

  get notice(): string | undefined {
    return this.#whileMissing && this.advice;
  }

  get advice(): string {
    return this.#configured
      ? 'No collector is at the path in OUTFALL_COLLECTOR. Workloads start once there is one.'
      : 'No collector is installed yet. Workloads start once `outfall collector install` has finished.';
  }

  async find(): Promise<string | undefined> {
    return this.#whileMissing ? undefined : this.#look();
  }

  async stop(): Promise<void> {
    await this.#looking?.catch(() => {});
    clearInterval(this.#whileMissing);
  }

  #look(): Promise<string | undefined> {
    this.#looking ??= findCollector(this.#configured)
      .then((binary) => {
        if (binary === undefined) {
          this.#whileMissing ??= setInterval(() => this.#look().catch(() => {}), SEARCH_INTERVAL_MS);
        } else if (this.#whileMissing) {
          clearInterval(this.#whileMissing);
          this.#whileMissing = undefined;
          this.#appeared();
        }
        return binary;
      })
      .finally(() => {
        this.#looking = undefined;
      });
    return this.#looking;
  }
}
