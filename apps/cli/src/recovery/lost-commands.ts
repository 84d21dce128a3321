import { type BusSettings, readTopic } from '@outfall/bus';
import { type ChangeEvent, eventSchema, FIRST_EPOCH } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import type { Logger } from 'pino';

/** The commands that Kafka holds and the log does not, oldest first, less those that a recovery has dealt with. */
export async function findLostCommands(db: Db, kafka: BusSettings, logger: Logger): Promise<ChangeEvent[]> {
  const since = await lastEpochCompared(db);
  const lost = new Map<string, ChangeEvent>();
  await readTopic(kafka, 'changes', logger, async (values) => {
    const events = values.flatMap(parseCommand).filter(({ epoch }) => epoch >= since);
    const held = await hashesAt(db, events);
    for (const event of events) if (!held.has(event.hash)) lost.set(event.hash, event);
  });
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

function parseCommand(value: Buffer | null): ChangeEvent[] {
  try {
    return [eventSchema.parse(JSON.parse(String(value))) as ChangeEvent];
  } catch {
    return [];
  }
}
