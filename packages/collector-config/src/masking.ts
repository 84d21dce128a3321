import { CREDENTIAL, MASKED } from './credential-pattern.ts';
import { quoted, transform } from './ottl.ts';
import { type Component, renderedOnce } from './pipeline.ts';

const REPLACE = `${quoted(CREDENTIAL)}, ${quoted(MASKED)}`;

/** In the JSON of a map, the start of a value that is a list or another map. */
const NESTING = quoted(String.raw`":[\[{]`);

function maskText(path: string): string {
  return `replace_pattern(${path}, ${REPLACE})`;
}

function maskAttributes(context: string): string[] {
  const path = `${context}.attributes`;
  return [
    `replace_all_patterns(${path}, "value", ${REPLACE})`,
    ...maskAsJson(context, 'attributes', `IsMatch(${path}, ${NESTING})`),
  ];
}

/**
 * OTTL cannot walk into lists and maps, so they are masked as JSON. Reading that back turns integers into
 * doubles, and is therefore done only when there was a credential.
 */
function maskAsJson(context: string, field: string, condition: string): string[] {
  const path = `${context}.${field}`;
  const original = `${context}.cache["${field}"]`;
  const masked = `${context}.cache["masked ${field}"]`;
  return [
    `set(${original}, String(${path})) where ${condition}`,
    `set(${masked}, ${original}) where ${original} != nil`,
    maskText(masked),
    `set(${path}, ParseJSON(${masked})) where ${masked} != ${original}`,
  ];
}

/** SDKs put the process's command line on the resource of every signal. */
const ORIGIN = ['resource', 'scope'].map((context) => ({ context, statements: maskAttributes(context) }));

/** Replaces credentials in resources, scopes, log records and spans. Metric points are left as they are. */
export const MASKING: Component = renderedOnce(
  transform('mask', {
    metrics: ORIGIN,
    traces: [
      ...ORIGIN,
      {
        context: 'span',
        statements: [maskText('span.name'), maskText('span.status.message'), ...maskAttributes('span')],
      },
      { context: 'spanevent', statements: [maskText('spanevent.name'), ...maskAttributes('spanevent')] },
    ],
    logs: [
      ...ORIGIN,
      {
        context: 'log',
        statements: [
          maskText('log.body'),
          ...maskAsJson('log', 'body', 'IsMap(log.body) or IsList(log.body)'),
          ...maskAttributes('log'),
        ],
      },
    ],
  }),
);
