import type { Page } from '@outfall/contract';
import { exchange, type Incoming, type Opened, type Outgoing, open } from './exchange.ts';
import { causeOf, mayHaveArrived, unreachable } from './network-error.ts';
import { OutfallError } from './outfall-error.ts';
import { randomText } from './random-text.ts';
import { readAnswer } from './read-answer.ts';
import { readServerUrl } from './server-url.ts';
import { sleep } from './sleep.ts';

const FIRST_PAUSE_MS = 200;
/** Three of a stream's heartbeats. */
const MAX_SILENCE_MS = 45_000;
/** The longest that a timer can run. */
export const NO_DEADLINE_MS = 2 ** 31 - 1;
const MAX_BODY_BYTES = 2 ** 20;
/** A proxy answers 502 or 504 for a connection that it lost. */
const PASSING_STATUSES = [429, 502, 503, 504];

/** The console has no token. It has a session's cookie, which the browser adds, and the value that goes with it. */
type Credential = { readonly token: string } | { readonly csrf: string };

export type ConnectionOptions = Credential & {
  readonly url: string;
  /** For one call, its retries included. By default 30 s. */
  readonly timeoutMs?: number;
  /** How often a call is repeated after a 429, a 503 or a lost connection. By default 4. */
  readonly retries?: number;
};

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Call {
  readonly query?: Query;
  readonly body?: object;
  readonly ifVersion?: number;
  /** Shortens the connection's own deadline. */
  readonly timeoutMs?: number;
  /** It takes as long as the log or the fleet is large, so it has no deadline. */
  readonly long?: boolean;
}

/** Authenticates, retries and pages. It knows no route. */
export class Connection {
  readonly url: string;
  readonly #credential: Record<string, string>;
  readonly #timeoutMs: number;
  readonly #retries: number;

  constructor({ url, timeoutMs = 30_000, retries = 4, ...credential }: ConnectionOptions) {
    this.url = readServerUrl(url);
    this.#credential =
      'token' in credential ? bearer(credential.token.trim()) : { 'outfall-csrf': credential.csrf };
    this.#timeoutMs = timeoutMs;
    this.#retries = retries;
  }

  async send<Answer>(method: string, path: string, call: Call = {}): Promise<Answer> {
    const timeoutMs = call.long ? NO_DEADLINE_MS : Math.min(this.#timeoutMs, call.timeoutMs ?? Infinity);
    const deadline = performance.now() + timeoutMs;
    const request = this.#request(method, path, call, AbortSignal.timeout(timeoutMs));

    for (let attempt = 0; ; attempt++) {
      const outcome = await exchange(request).catch((error: Error) => error);
      const pauseMs = attempt < this.#retries ? pauseAfter(outcome, attempt) : Infinity;
      if (performance.now() + pauseMs < deadline) await sleep(pauseMs);
      else if (outcome instanceof Error) throw this.#unanswered(outcome, request, attempt, timeoutMs);
      else return readAnswer(outcome, this.url) as Answer;
    }
  }

  async *list<Item>(path: string, query: Query = {}): AsyncGenerator<Item> {
    let cursor = query.cursor;
    do {
      const page: Page<Item> = await this.send('GET', path, { query: { ...query, cursor } });
      yield* page.items;
      cursor = page.next ?? undefined;
    } while (cursor !== undefined);
  }

  /** For an answer that has no end, and so no deadline. It is never repeated. */
  open(
    path: string,
    query: Query,
    signal: AbortSignal = new AbortController().signal,
    silenceMs: number = MAX_SILENCE_MS,
  ): Promise<Opened> {
    return open(this.#request('GET', path, { query }, signal), silenceMs).catch((error) => {
      throw unreachable(this.url, error);
    });
  }

  /** Built once for all attempts, so that they share one Idempotency-Key and a write happens once. */
  #request(method: string, path: string, call: Call, signal: AbortSignal): Outgoing {
    const url = new URL(this.url + path);
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const body = call.body && new TextEncoder().encode(JSON.stringify(call.body));
    if (body && body.length > MAX_BODY_BYTES) {
      // The server hangs up on such a body, which would look like a lost connection.
      throw new OutfallError('too_large', 'A request body has at most 1 MiB.');
    }
    const headers = {
      ...this.#credential,
      ...(method !== 'GET' && { 'idempotency-key': randomText() }),
      ...(call.ifVersion !== undefined && { 'if-match': `"${call.ifVersion}"` }),
      ...(body && { 'content-type': 'application/json', 'content-length': `${body.length}` }),
    };
    return { url, method, headers, body, signal };
  }

  #unanswered(error: Error, { method, signal }: Outgoing, attempt: number, timeoutMs: number): OutfallError {
    const doubt = method === 'GET' ? '' : ' The change may or may not have been stored: the history tells.';
    if (signal.aborted) {
      return new OutfallError(
        'timed_out',
        `${this.url} did not answer within ${timeoutMs / 1000} s.${doubt}`,
      );
    }
    return attempt > 0 || mayHaveArrived(error)
      ? new OutfallError(
          'connection_lost',
          `The connection to ${this.url} was lost (${causeOf(error)}).${doubt}`,
        )
      : unreachable(this.url, error);
  }
}

/** A header's characters are bytes, so the token goes as its UTF-8. */
function bearer(token: string): Record<string, string> {
  if (!/^\P{Cc}+$/u.test(token)) {
    throw new OutfallError('invalid', 'The token must be one line of text. Copy it again, on its own.');
  }
  const bytes = Array.from(new TextEncoder().encode(token), (byte) => String.fromCharCode(byte));
  return { authorization: `Bearer ${bytes.join('')}` };
}

/** Infinite where repeating would not help. A server that was never there is reported at once. */
function pauseAfter(outcome: Incoming | Error, attempt: number): number {
  const backoffMs = FIRST_PAUSE_MS * 2 ** attempt * (1 + Math.random() / 2);
  if (outcome instanceof Error) return attempt > 0 || mayHaveArrived(outcome) ? backoffMs : Infinity;
  if (!PASSING_STATUSES.includes(outcome.status)) return Infinity;
  return Math.max(backoffMs, Number(outcome.headers['retry-after']) * 1000 || 0);
}
