import { inspect } from 'node:util';

export const MASK = '[secret]';

/** Plaintext that prints as `[secret]` in a log, an error or JSON. Only `reveal` lets it out. */
export class Secret {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  reveal(): string {
    return this.#text;
  }

  toString(): string {
    return MASK;
  }

  toJSON(): string {
    return MASK;
  }

  [inspect.custom](): string {
    return MASK;
  }
}
