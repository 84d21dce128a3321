import type { Signal } from '@outfall/domain';
import type { Destination } from './destination.ts';
import { transform } from './ottl.ts';
import { type Component, forward, type Pipeline } from './pipeline.ts';

/**
 * On each resource in the built-in backend's files of spans and logs. A record's own time is the
 * application's to choose, so only this tells a reader that nothing newer lies further back.
 */
export const STORED_TIME_KEY = 'outfall.stored_unix_ms';

const STATEMENTS = [
  { context: 'resource', statements: [`set(resource.attributes["${STORED_TIME_KEY}"], UnixMilli(Now()))`] },
];
const STAMP = transform('stored-time', { traces: STATEMENTS, logs: STATEMENTS });

/** Puts a pipeline before a file's exporter, so that no other backend gets the stamp. */
export function stampStoredTime(signal: Signal, file: Component): Pick<Destination, 'exporter' | 'onward'> {
  const connector = forward(`stored-${signal}`);
  const onward: Pipeline = {
    id: `${signal}/stored`,
    receiver: connector,
    processors: [STAMP],
    exporters: [file],
  };
  return { exporter: connector, onward };
}
