import { z } from 'zod';
import { EVENT_SOURCE, organizationIdOf, topicOf } from '../stream.ts';
import { CHANGE_SCHEMAS, type Change, type Provenance } from './changes.ts';
import { EFFECT_SCHEMAS, type Effect } from './effects.ts';

const envelopeSchema = z.object({
  specversion: z.literal('1.0'),
  id: z.string(),
  source: z.literal(EVENT_SOURCE),
  subject: z.string().describe('The URI of what the event is about.'),
  time: z.iso.datetime().describe('When it was logged. It never falls as the position rises.'),
  datacontenttype: z.literal('application/json'),
  position: z.int().describe('Its place in the whole log: 1, 2, 3 and on, without gaps.'),
  epoch: z.int().describe('Rises when the log was restored from a backup, so positions may repeat.'),
  stream: z.string(),
  streamversion: z.int(),
  actor: z.string(),
  hash: z.string().describe("Chains the event to its stream's previous one."),
});
type Envelope = Readonly<z.infer<typeof envelopeSchema>>;

const variants = Object.entries({ ...CHANGE_SCHEMAS, ...EFFECT_SCHEMAS }).map(([type, data]) =>
  envelopeSchema.extend({ type: z.literal(type), data }),
);
type Variant = (typeof variants)[number];

export const eventSchema = z.discriminatedUnion('type', variants as [Variant, ...Variant[]]);

export type ChangeEvent = Envelope & Change & { readonly data: Provenance };
export type EffectEvent = Envelope & Effect;

/** A CloudEvent, the same in the log, in Kafka and in the API. */
export type Event = ChangeEvent | EffectEvent;

/** What a writer says of an event. The log adds the rest. */
export interface Draft extends Pick<Envelope, 'stream' | 'subject' | 'actor'> {
  readonly type: Event['type'];
  readonly data: Change['data'] | Effect['data'];
}

export function isEffect(event: Event): event is EffectEvent {
  return topicOf(event.stream) === 'effects';
}

/** Whose history an event belongs to. */
export function ownerOf({ stream, data }: Pick<Draft, 'stream' | 'data'>): {
  organizationId?: string;
  databaseId?: string;
} {
  const { workload, databaseId } = data as Partial<Effect['data']> & { databaseId?: string };
  return workload ?? { organizationId: organizationIdOf(stream), databaseId };
}
