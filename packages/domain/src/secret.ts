import { inspect } from 'node:util';

export const MASK = '[secret]';

/** What was given as a name may be a pasted `KEY=value` or `Header: value`. An error quotes it through this. */
export function withoutValue(name: string): string {
  return name.replace(/([=:]).+/s, '$1…');
}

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
