import { CREDENTIAL, CREDENTIAL_KEY, KEYED_CREDENTIAL, MASKED } from './credential-pattern.ts';
import { escapedJson } from './expansion.ts';
import type { CollectorInputs } from './inputs.ts';
import { quoted, type StatementGroup, transform } from './ottl.ts';
import { type Component, renderedOnce } from './pipeline.ts';

/** In the JSON of a map, the start of a value that is a list or another map. */
const NESTING = quoted(String.raw`":[\[{]`);

function maskText(path: string, pattern = CREDENTIAL): string {
  return `replace_pattern(${path}, ${quoted(pattern)}, ${quoted(MASKED)})`;
}

function maskAttributes(context: string, field = 'attributes'): string[] {
  const path = `${context}.${field}`;
  return [
    ...maskByKey(context, path),
    `replace_all_patterns(${path}, "value", ${quoted(CREDENTIAL)}, ${quoted(MASKED)})`,
    ...maskAsJson(context, field, `IsMatch(${path}, ${NESTING})`),
  ];
}

/**
 * Only these attributes go through JSON, so the integers of the others stay integers. They are deleted
 * before they are put back, because a key can be sent twice and a merge replaces only the first.
 */
function maskByKey(context: string, path: string): string[] {
  const keyed = `${context}.cache["keyed"]`;
  const json = `${context}.cache["keyed json"]`;
  const key = quoted(CREDENTIAL_KEY);
  return [
    `set(${keyed}, ${path})`,
    `keep_matching_keys(${keyed}, ${key})`,
    `set(${json}, String(${keyed})) where Len(${keyed}) > 0`,
    maskText(json, KEYED_CREDENTIAL),
    `delete_matching_keys(${path}, ${key}) where ${json} != nil and ${json} != String(${keyed})`,
    `merge_maps(${path}, ParseJSON(${json}), "insert") where ${json} != nil`,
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
    maskText(masked, KEYED_CREDENTIAL),
    maskText(masked),
    `set(${path}, ParseJSON(${masked})) where ${masked} != ${original}`,
  ];
}

const MERGE_MARK = quoted('outfall.masked');

/**
 * Series that differed only in a credential are now one, and their totals would be read as one counter that
 * jumps about. They are added up. A hash would keep them apart, but would let a backend test guesses.
 */
const POINTS: StatementGroup[] = [
  {
    context: 'datapoint',
    statements: [
      ...maskAttributes('datapoint'),
      `set(metric.metadata[${MERGE_MARK}], true) where (metric.type == METRIC_DATA_TYPE_SUM or metric.type == METRIC_DATA_TYPE_HISTOGRAM) and IsMatch(datapoint.attributes, ${quoted(String.raw`\[masked\]`)})`,
    ],
  },
  { context: 'exemplar', statements: maskAttributes('exemplar', 'filtered_attributes') },
  {
    context: 'metric',
    statements: [
      `aggregate_on_attributes("sum") where metric.metadata[${MERGE_MARK}] != nil`,
      `delete_key(metric.metadata, ${MERGE_MARK})`,
    ],
  },
];

/** SDKs put the process's command line on the resource of every signal. */
const ORIGIN = ['resource', 'scope'].map((context) => ({ context, statements: maskAttributes(context) }));

/** Replaces credentials in resources, scopes, log records, spans, metric points and exemplars. */
const MASKING: Component = renderedOnce(
  transform('mask', {
    metrics: [...ORIGIN, ...POINTS],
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

/**
 * The statements repeat these some thirty times, which would make each Secret five times as large. So a Kubernetes
 * sidecar is given them once. They include their quotes, so that a collector which lacks them does not start.
 */
export const MASKING_VARIABLES: Readonly<Record<string, string>> = {
  OUTFALL_CREDENTIAL_PATTERN: quoted(CREDENTIAL),
  OUTFALL_KEYED_CREDENTIAL_PATTERN: quoted(KEYED_CREDENTIAL),
  OUTFALL_CREDENTIAL_KEY_PATTERN: quoted(CREDENTIAL_KEY),
};

const MASKING_BY_VARIABLES: Component = {
  ...MASKING,
  json: Object.entries(MASKING_VARIABLES).reduce(
    (json, [name, value]) => json.replaceAll(escapedJson(value).slice(1, -1), `\${env:${name}}`),
    escapedJson(MASKING.config),
  ),
};

export function masking(host: CollectorInputs['host']): Component {
  return host === 'kubernetes' ? MASKING_BY_VARIABLES : MASKING;
}
