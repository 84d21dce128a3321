import { type ChangeEvent, type Event, isEffect } from '@outfall/domain';
import type { Sent, Write } from '../load/write.ts';
import type { Evidence } from './evidence.ts';

const TYPE_ENDINGS: Readonly<Record<Write['verb'], string>> = {
  save: 'secrets.changed',
  create: 'created',
  delete: 'deleted',
  start: 'started',
  stop: 'stopped',
  restart: 'restart.requested',
  rollouts: 'rollout.requested',
};

/** The commands in the log, by the id of the write that each came from. */
export function eventsByWrite(log: readonly Event[]): Map<string, ChangeEvent[]> {
  const commands = log.flatMap((event) => (isEffect(event) || event.data.reason === undefined ? [] : event));
  return Map.groupBy(commands, ({ data }) => data.reason as string);
}

/** Every acknowledged write is in the log exactly once, and no refused one is. */
export function* checkWrites({ record, log }: Evidence): Generator<string> {
  const found = eventsByWrite(log);
  const saves = log.filter(({ type }) => type === 'outfall.secrets.changed.v1');
  for (const sent of record) {
    const { id, verb, uri } = sent.write;
    const problem = problemWith(sent, found.get(id) ?? [], saves);
    if (problem) yield `${id} (${verb} ${uri}) ${problem}`;
    found.delete(id);
  }
  for (const id of found.keys()) yield `${id} is in the log, and nobody sent it`;
}

function problemWith(
  { write, outcome }: Sent,
  events: readonly Event[],
  saves: readonly Event[],
): string | undefined {
  const [event] = events;
  if (events.length > 1) return `is in the log ${events.length} times`;
  const recorded = outcome.is === 'acknowledged' && outcome.recorded;
  if (!event) return recorded ? 'was acknowledged, and is not in the log' : undefined;

  const { position, subject, type, stream, streamversion } = event;
  if (outcome.is === 'refused') return `was refused (${outcome.code}), and is in the log at ${position}`;
  if (outcome.is === 'acknowledged' && (!recorded || outcome.position !== position)) {
    return `was answered ${JSON.stringify(outcome)}, and is in the log at ${position}`;
  }
  if (subject !== write.uri || !type.endsWith(`.${TYPE_ENDINGS[write.verb]}.v1`)) {
    return `is in the log as ${type} of ${subject}`;
  }
  if (write.verb !== 'save' || write.ifVersion === undefined) return undefined;
  const before = saves.findLast(
    (save) => save.stream === stream && save.subject === subject && save.streamversion < streamversion,
  );
  return before && before.streamversion > write.ifVersion
    ? `was stored over the save at ${before.position}, which its condition rules out`
    : undefined;
}
