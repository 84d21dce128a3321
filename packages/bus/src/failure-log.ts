import type { Logger } from 'pino';

/** Logs each reason once while something keeps failing, and then that it works again. */
export class FailureLog {
  readonly #logger: Logger;
  readonly #activity: string;
  readonly #reasons = new Set<string>();

  constructor(logger: Logger, activity: string) {
    this.#logger = logger;
    this.#activity = activity;
  }

  failed(error: unknown): void {
    const reason = reasonFor(error);
    if (!this.#reasons.has(reason)) this.#logger.warn({ reason }, `${this.#activity} failed`);
    this.#reasons.add(reason);
  }

  succeeded(): void {
    if (this.#reasons.size > 0) this.#logger.info(`${this.#activity} works again`);
    this.#reasons.clear();
  }
}

export function reasonFor(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.message.endsWith('compression not implemented'))
    return `${error.message}. Delete the topic, or create it again with compression.type=producer`;
  // kafkajs hides why it could not create a topic, such as a missing right, in a list.
  const { errors = [] } = error as { errors?: unknown[] };
  return [error.message, ...new Set(errors.map(reasonFor))].join(': ');
}
