import { CHANGE_SCHEMAS, EFFECT_SCHEMAS, eventSchema } from '@outfall/domain';
import { shortType } from '@outfall/wording';
import { z } from 'zod';
import { code, fieldsOf, page, type Shape, table } from './markdown.ts';

export function eventsPage(): string {
  const envelope = fieldsIn(eventSchema.options[0]).filter(([name]) => name !== 'type' && name !== 'data');
  return page(
    'Event types',
    '[Consuming events](../consuming-events.md) explains the channels, and a server has every schema at `/asyncapi.json`. The `type` of `secrets.changed` is `outfall.secrets.changed.v1`. A field that ends in `?` is optional.',
    `Besides \`type\` and \`data\`, every event has:\n\n${bulletsOf(envelope)}`,
    ...topic('Commands', 'changes', CHANGE_SCHEMAS),
    ...topic('Effects', 'effects', EFFECT_SCHEMAS),
  );
}

/** Types with the same data share a row. */
function topic(title: string, name: string, schemas: Record<string, z.ZodType>): string[] {
  const types = Object.entries(schemas).map(([type, schema]) => ({ type, fields: fieldsIn(schema) }));
  const isShared = ([field]: [string, Shape]): boolean =>
    types.every(({ fields }) => fields.some(([other]) => other === field));
  const rows = Map.groupBy(types, ({ fields }) =>
    fields
      .filter((field) => !isShared(field))
      .map(described)
      .join('<br>'),
  );
  return [
    `## ${title}`,
    `They go to the topic \`outfall.${name}\`. The \`data\` of each has:`,
    bulletsOf(types[0]?.fields.filter(isShared) ?? []),
    table(
      ['Type', 'Its other data'],
      [...rows].map(([fields, alike]) => [
        alike.map(({ type }) => code(shortType({ type }))).join('<br>'),
        fields,
      ]),
    ),
  ];
}

function fieldsIn(schema: z.ZodType): [string, Shape][] {
  return fieldsOf(z.toJSONSchema(schema, { io: 'input' }) as Shape);
}

function bulletsOf(fields: readonly [string, Shape][]): string {
  return fields.map((field) => `- ${described(field)}`).join('\n');
}

function described([name, { description }]: [string, Shape]): string {
  return description ? `${code(name)}: ${description}` : code(name);
}
