import {
  type ChangeEvent,
  evolve,
  fromSnapshot,
  INITIAL_STATE,
  SNAPSHOT_FORMAT,
  type Snapshot,
  type State,
  toSnapshot,
} from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { LRUCache } from 'lru-cache';
import type { Head } from './append.ts';
import { NO_HASH } from './chain.ts';
import { readStream } from './pages.ts';

/** A command stream's state as of one of its events. */
export interface Aggregate {
  readonly state: State;
  readonly head: Head;
}

const EMPTY: Aggregate = { state: INITIAL_STATE, head: { version: 0, hash: NO_HASH, position: 0 } };
const MIN_EVENTS_BETWEEN_SNAPSHOTS = 1000;
const MAX_CACHED_DATABASES = 200_000;
/** One event can touch every database. Reading again lets other work in, and keeps a transaction from idling out. */
const MAX_REPLAY_MS = 200;

export function applyEvent({ state }: Aggregate, event: ChangeEvent): Aggregate {
  const { streamversion: version, hash, position } = event;
  return { state: evolve(state, event, version), head: { version, hash, position } };
}

/** Loads aggregates from a snapshot and its tail, and caches them. A cached one is only ever a head start. */
export class Aggregates {
  readonly #owner: string;
  readonly #cache = new LRUCache<string, Aggregate & { readonly snapshotVersion: number }>({
    maxSize: MAX_CACHED_DATABASES,
    sizeCalculation: ({ state }) => Math.min(weightOf(state), MAX_CACHED_DATABASES),
  });

  /** Each owner has its own snapshots, since a consumer that lags cannot use one that is ahead of it. */
  constructor(owner: string) {
    this.#owner = owner;
  }

  /** Possibly out of date, so whatever is decided from it must be confirmed against its head. */
  cached(stream: string): Aggregate | undefined {
    return this.#cache.get(stream);
  }

  /** Reflects every event that was committed before the call, up to the version `through`. */
  async load(db: Db, stream: string, through = Infinity): Promise<Aggregate> {
    const cached = this.#cache.get(stream);
    let snapshotVersion = cached?.snapshotVersion ?? 0;
    let aggregate =
      cached && cached.head.version <= through ? await catchUp(db, stream, cached, through) : undefined;
    if (!aggregate) {
      const snapshot = await readSnapshot(db, stream, through);
      snapshotVersion = snapshot.head.version;
      aggregate = await catchUp(db, stream, snapshot, through);
    }
    if (!aggregate) throw new Error(`The stream ${stream} was replaced while it was being read.`);
    this.#cache.set(stream, { snapshotVersion, ...aggregate });
    return aggregate;
  }

  /** Caches it, and stores a snapshot when one is due. Their spacing grows with their size, so cost stays flat. */
  async keep(db: Db, stream: string, { state, head }: Aggregate): Promise<void> {
    const last = this.#cache.peek(stream)?.snapshotVersion ?? 0;
    const due = head.version - last >= Math.max(MIN_EVENTS_BETWEEN_SNAPSHOTS, weightOf(state));
    this.#cache.set(stream, { state, head, snapshotVersion: due ? head.version : last });
    if (!due) return;

    const { version, hash } = head;
    const snapshot = { format: SNAPSHOT_FORMAT, version, hash, state: JSON.stringify(toSnapshot(state)) };
    await db
      .insertInto('snapshots')
      .values({ stream, owner: this.#owner, ...snapshot })
      .onConflict((conflict) =>
        conflict.columns(['stream', 'owner']).doUpdateSet(({ ref }) => ({
          format: ref('excluded.format'),
          version: ref('excluded.version'),
          hash: ref('excluded.hash'),
          state: ref('excluded.state'),
        })),
      )
      .execute();
  }
}

/** Reads the head's own event again: if the log no longer holds it, the log was restored, and `from` is void. */
async function catchUp(
  db: Db,
  stream: string,
  from: Aggregate,
  through: number,
): Promise<Aggregate | undefined> {
  let aggregate = from;
  for (;;) {
    const { version, hash } = aggregate.head;
    const { events, more } = await readStream(db, stream, Math.max(0, version - 1), through);
    if (version > 0 && events[0]?.hash !== hash) return undefined;
    const pauseAt = performance.now() + MAX_REPLAY_MS;
    const left = (events as ChangeEvent[]).slice(version > 0 ? 1 : 0).reverse();
    for (let event = left.pop(); event; event = left.pop()) {
      aggregate = applyEvent(aggregate, event);
      if (performance.now() > pauseAt) break;
    }
    if (left.length === 0 && !more) return aggregate;
  }
}

async function readSnapshot(db: Db, stream: string, through: number): Promise<Aggregate> {
  const row = await db
    .selectFrom('snapshots')
    .innerJoin('events', (join) =>
      join
        .onRef('events.stream', '=', 'snapshots.stream')
        .onRef('events.version', '=', 'snapshots.version')
        .onRef('events.hash', '=', 'snapshots.hash'),
    )
    .select(['state', 'events.version', 'events.hash', 'position'])
    .where('snapshots.stream', '=', stream)
    .where('format', '=', SNAPSHOT_FORMAT)
    .where('snapshots.version', '<=', Math.min(through, Number.MAX_SAFE_INTEGER))
    .orderBy('snapshots.version', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (!row) return EMPTY;
  const { state, ...head } = row;
  return { state: fromSnapshot(state as Snapshot), head };
}

function weightOf({ organization }: State): number {
  return 1 + (organization?.databases.size ?? 0);
}
