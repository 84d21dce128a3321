import type { Secret } from '@outfall/domain';
import { Environment, settingsFrom } from '@outfall/service-host';
import type { z } from 'zod';
import { code, page, table } from './markdown.ts';
import { MEANINGS, SPOKEN_DEFAULTS } from './setting-meanings.ts';

/** Turns on every part, so that all of their settings are read. */
const EVERYTHING_ON = {
  OUTFALL_KAFKA_BROKERS: 'kafka:9092',
  OUTFALL_RUNTIME: 'kubernetes',
  KUBECONFIG: 'kubeconfig',
  OUTFALL_BUILTIN: 'cloudwatch',
  OUTFALL_CLOUDWATCH_REGION: 'us-east-1',
};

/** Notes each setting that the server reads, with the schema that checks it. */
class Recorder extends Environment {
  readonly seen = new Map<string, { schema: z.ZodType; isSecret: boolean }>();

  override read<T>(name: string, schema: z.ZodType<T>): T {
    this.seen.set(name, { schema, isSecret: false });
    return super.read(name, schema);
  }

  override secret(name: string, schema: z.ZodType<string>): Secret | undefined {
    this.seen.set(name, { schema, isSecret: true });
    return super.secret(name, schema);
  }
}

export function settingsPage(): string {
  const recorder = new Recorder(EVERYTHING_ON);
  settingsFrom(recorder);
  const names = Object.keys(MEANINGS);
  const unexplained = [...recorder.seen.keys()].filter((name) => !names.includes(name));
  const unread = names.filter((name) => !recorder.seen.has(name));
  if (unexplained.length + unread.length > 0) {
    throw new Error(`In scripts/reference/setting-meanings.ts, add [${unexplained}] and remove [${unread}].`);
  }

  const rows = [...recorder.seen]
    .sort(([a], [b]) => names.indexOf(a) - names.indexOf(b))
    .map(([name, { schema, isSecret }]) => [
      code(name) + (isSecret ? ' †' : ''),
      SPOKEN_DEFAULTS[name] ?? defaultOf(schema),
      valuesOf(schema),
      MEANINGS[name] ?? '',
    ]);
  return page(
    'Settings',
    'A bad or misspelt setting stops the start, with its name and the cause. An empty one counts as not set. Those marked † can be read from a file instead: add `_FILE` to the name. [The CLI](../cli.md#finding-the-server) has its own few.',
    table(['Variable', 'Default', 'Values', 'Meaning'], rows),
  );
}

function defaultOf(schema: z.ZodType): string {
  const { data } = schema.safeParse(undefined);
  return data === undefined || typeof data === 'object' ? '' : code(data);
}

/** The choices or the range, as the refusal of a bad value names them. */
function valuesOf(schema: z.ZodType): string {
  const refusal = schema.safeParse('?').error?.issues[0]?.message ?? '';
  const [, choices, range = ''] = /one of (.*)|from (\d+ to \d+)/.exec(refusal) ?? [];
  return choices?.replace(/[\w-]+/g, code) ?? range;
}
