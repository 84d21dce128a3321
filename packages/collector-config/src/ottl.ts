import type { Signal } from '@outfall/domain';
import type { Expanded } from './expansion.ts';
import type { Component } from './pipeline.ts';

const PREFIXES: Record<Signal, string> = { traces: 'trace', metrics: 'metric', logs: 'log' };

/** One record that a statement cannot handle must not cost the whole request. */
const ERROR_MODE = 'ignore';

/** Statements that run together, once for each resource, scope, span, record or point. */
export interface StatementGroup {
  readonly context: string;
  readonly statements: readonly (string | Expanded)[];
}

/** A string in OTTL, the language of the collector's statements, which reads JSON's escapes. */
export function quoted(text: string): string {
  return JSON.stringify(text);
}

export function transform(
  name: string,
  groups: Partial<Record<Signal, readonly StatementGroup[]>>,
): Component {
  const statements = Object.entries(groups).map(([signal, list]) => [
    `${PREFIXES[signal as Signal]}_statements`,
    list,
  ]);
  return { id: `transform/${name}`, config: { error_mode: ERROR_MODE, ...Object.fromEntries(statements) } };
}

/** Drops whatever meets the condition. */
export function filter(name: string, signal: Signal, condition: string): Component {
  return {
    id: `filter/${name}`,
    config: { error_mode: ERROR_MODE, [`${PREFIXES[signal]}_conditions`]: [condition] },
  };
}
