/** Outfall's own text, in which the collector is meant to expand `${env:NAME}`. */
export class Expanded {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * The collector expands `${…}` in any value, from its environment and its files, and reads `$$` as `$`.
 * Every part of a config becomes text here, so no setting, present or future, can be overlooked.
 */
export function escapedJson(part: object | string): string {
  return JSON.stringify(escapeExpansion(part));
}

function escapeExpansion(value: unknown): unknown {
  if (typeof value === 'string') return value.includes('$') ? value.split('$').join('$$') : value;
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Expanded) return value.text;
  if (Array.isArray(value)) return value.map(escapeExpansion);
  const copy: Record<string, unknown> = { ...value };
  for (const key in copy) copy[key] = escapeExpansion(copy[key]);
  return copy;
}
