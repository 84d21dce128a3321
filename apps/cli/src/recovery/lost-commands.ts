import { type BusSettings, readTopic } from '@outfall/bus';
import { type ChangeEvent, eventSchema, FIRST_EPOCH } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import type { Logger } from 'pino';

interface Search {
  /** By default, all. */
  readonly types?: readonly string[];
  readonly signal?: AbortSignal;
}

/** The commands that Kafka holds and the log does not, oldest first, less those that a recovery has dealt with. */
export async function findLostCommands(
  db: Db,
  kafka: BusSettings,
  logger: Logger,
  { types, signal }: Search = {},
): Promise<ChangeEvent[]> {
  const since = await lastEpochCompared(db);
  const lost = new Map<string, ChangeEvent>();
  const compare = async (values: readonly (Buffer | null)[]): Promise<void> => {
    const events = values
      .flatMap((value) => parseCommand(value, types))
      .filter(({ epoch }) => epoch >= since);
    if (events.length === 0) return;
    const held = await hashesAt(db, events);
    for (const event of events) if (!held.has(event.hash)) lost.set(event.hash, event);
  };
  await readTopic(kafka, 'changes', logger, compare, signal);
  return [...lost.values()].sort((a, b) => a.epoch - b.epoch || a.position - b.position);
}

async function lastEpochCompared(db: Db): Promise<number> {
  const row = await db
    .selectFrom('epochs')
    .innerJoin('events', 'events.position', 'epochs.position')
    .select('epochs.epoch')
    .where(sql<boolean>`data -> 'lostCommands' is not null`)
    .orderBy('epochs.epoch', 'desc')
    .executeTakeFirst();
  return row?.epoch ?? FIRST_EPOCH;
}

async function hashesAt(db: Db, events: readonly ChangeEvent[]): Promise<Set<string>> {
  const rows = await db
    .selectFrom('events')
    .select('hash')
    .where(sql<boolean>`position = any (${events.map(({ position }) => position)}::bigint[])`)
    .execute();
  return new Set(rows.map(({ hash }) => hash));
}

function parseCommand(value: Buffer | null, types: Search['types']): ChangeEvent[] {
  try {
    const json = JSON.parse(String(value));
    return types && !types.includes(json.type) ? [] : [eventSchema.parse(json) as ChangeEvent];
  } catch {
    return [];
  }
}
