import type { StreamEnd } from '@outfall/contract';
import type { ConsumerCheckpoint, Event } from '@outfall/domain';
import { parseCheckpoint } from '@outfall/domain/browser';
import type { Connection } from './connection.ts';
import { causeOf } from './network-error.ts';
import { isPassing, OutfallError } from './outfall-error.ts';
import { pathOf } from './paths.ts';
import { readError } from './read-answer.ts';
import { sleep } from './sleep.ts';

const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 5000;

/** They mean what the history's do. */
export interface EventFilters {
  readonly database?: string;
  readonly key?: string;
  readonly backend?: string;
  readonly actor?: string;
  /** Comma-separated, such as `secrets.changed,restart`. */
  readonly type?: string;
  readonly since?: string;
  readonly until?: string;
}

export interface StreamOptions extends EventFilters {
  /** Start after this position. By default, from now. */
  readonly after?: number;
  /** The epoch that `after` belongs to. By default, the log's present one. */
  readonly epoch?: number;
  /** With `false`, it ends where the log does. */
  readonly follow?: boolean;
  /** Ends it without an error. */
  readonly signal?: AbortSignal;
}

export interface FollowOptions extends StreamOptions {
  /** Told each failure that is waited out. With it, so is a server that was never there. */
  onOutage?(error: OutfallError): void;
}

/** A connection opens with `start` or, if the log was restored since the given epoch, with `rewind`. */
export type StreamMessage =
  | { readonly kind: 'start' | 'rewind'; readonly checkpoint: ConsumerCheckpoint }
  | { readonly kind: 'event'; readonly checkpoint: ConsumerCheckpoint; readonly event: Event };

/** Connects again after each break, from where it had come to. */
export async function* followEvents(
  http: Connection,
  scope: string,
  { onOutage, ...options }: FollowOptions,
): AsyncGenerator<StreamMessage> {
  const { signal } = options;
  let resume: Pick<StreamOptions, 'after' | 'epoch'> | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; !signal?.aborted; pauseMs = Math.min(pauseMs * 2, MAX_PAUSE_MS)) {
    try {
      for await (const message of streamEvents(http, scope, { ...options, ...resume })) {
        resume = { after: message.checkpoint.position, epoch: message.checkpoint.epoch };
        if (message.kind === 'event') pauseMs = FIRST_PAUSE_MS;
        yield message;
      }
      return;
    } catch (error) {
      if (!isPassing(error) || !(resume ?? onOutage)) throw error;
      onOutage?.(error);
    }
    await sleep(pauseMs * (1 - Math.random() / 2), signal);
  }
}

/** One connection. It reads no faster than its caller does. */
export async function* streamEvents(
  http: Connection,
  scope: string,
  { signal, ...query }: StreamOptions,
): AsyncGenerator<StreamMessage> {
  try {
    yield* readMessages(http, `${pathOf(scope)}/events/stream`, query, signal);
  } catch (error) {
    if (signal?.aborted) return;
    if (error instanceof OutfallError) throw error;
    throw new OutfallError('connection_lost', `The connection to ${http.url} was lost (${causeOf(error)}).`);
  }
}

async function* readMessages(
  http: Connection,
  path: string,
  query: Omit<StreamOptions, 'signal'>,
  signal?: AbortSignal,
): AsyncGenerator<StreamMessage> {
  const { createParser } = await import('eventsource-parser');
  const response = await http.open(path, query, signal);
  try {
    const start = parseCheckpoint(String(response.headers['outfall-start']));
    // Whatever has no start is an error, even with the status 200.
    if (!start) throw await readError(response, http.url);
    yield { kind: (query.epoch ?? start.epoch) === start.epoch ? 'start' : 'rewind', checkpoint: start };

    const parsed: { event?: string; data: string }[] = [];
    const parser = createParser({ onEvent: (message) => parsed.push(message) });
    for await (const chunk of response.chunks) {
      parser.feed(chunk);
      for (const { event: name, data } of parsed.splice(0)) {
        signal?.throwIfAborted();
        if (name === 'end') return endWith(JSON.parse(data));
        if (name !== undefined) continue;
        const event: Event = JSON.parse(data);
        yield { kind: 'event', event, checkpoint: { position: event.position, epoch: start.epoch } };
      }
    }
    throw new OutfallError('connection_lost', `${http.url} closed the stream.`);
  } finally {
    response.close();
  }
}

function endWith({ code, detail }: StreamEnd): void {
  if (code !== 'complete') throw new OutfallError(code, detail);
}
