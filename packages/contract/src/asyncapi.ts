import { CHANGE_SCHEMAS, EFFECT_SCHEMAS, eventSchema } from '@outfall/domain';
import { z } from 'zod';
import { rewindSchema, streamEndSchema } from './event-stream.ts';

const DESCRIPTION = `Every event is a CloudEvent 1.0 in JSON, the same on every channel. Delivery is at least once.
Fields and types may be added, so ignore those that you do not know.`;

const CHANGES = Object.keys(CHANGE_SCHEMAS);
const EFFECTS = Object.keys(EFFECT_SCHEMAS);

const KAFKA = `An event of more than 900,000 bytes comes without \`data\`, and with \`dataref\`, the API path that has it whole.`;
const prefix = { default: 'outfall', description: 'The setting OUTFALL_KAFKA_PREFIX.' };

const CHANNELS = {
  changes: {
    address: '{prefix}.changes',
    description: `The Kafka topic of accepted commands, keyed by organization. ${KAFKA}`,
    parameters: { prefix },
    messages: CHANGES,
  },
  effects: {
    address: '{prefix}.effects',
    description: `The Kafka topic of their consequences, keyed by organization and database. ${KAFKA}`,
    parameters: { prefix },
    messages: EFFECTS,
  },
  stream: {
    address: '/{scope}/events/stream',
    description: 'Server-sent events, in the order of the log. /openapi.json has the query parameters.',
    parameters: { scope: { examples: ['v1', 'v1/orgs/acme', 'v1/orgs/acme/dbs/orders'] } },
    messages: [...CHANGES, ...EFFECTS, 'rewind', 'end'],
  },
  webhook: {
    address: null,
    description: "A POST to the webhook's URL for each event, signed as Standard Webhooks has it.",
    messages: [...CHANGES, ...EFFECTS],
  },
};

/** Generated from the schemas that the events' own types derive from. */
export function asyncApiDocument(): object {
  const channels = Object.entries(CHANNELS);
  const refs = (names: readonly string[]): object =>
    Object.fromEntries(names.map((name) => [name, { $ref: `#/components/messages/${name}` }]));
  return {
    asyncapi: '3.1.0',
    info: { title: 'Outfall events', version: '1', description: DESCRIPTION },
    defaultContentType: 'application/json',
    channels: Object.fromEntries(
      channels.map(([id, channel]) => [id, { ...channel, messages: refs(channel.messages) }]),
    ),
    operations: Object.fromEntries(
      channels.map(([id]) => [id, { action: 'send', channel: { $ref: `#/channels/${id}` } }]),
    ),
    components: {
      messages: Object.fromEntries([
        ...eventSchema.options.map((variant) => message(variant.shape.type.value, variant)),
        message('rewind', rewindSchema, 'The log was restored. What you read beyond this position is void.'),
        message('end', streamEndSchema, 'Why the stream ends.'),
      ]),
    },
  };
}

function message(name: string, schema: z.ZodType, summary?: string): [string, object] {
  // As input, an object stays open to the fields that a later release adds.
  const { $schema, ...payload } = z.toJSONSchema(schema, { target: 'draft-7', io: 'input' });
  return [name, { name, summary, payload }];
}
