import type { Saved } from '@outfall/client';
import { count, listOf } from '@outfall/wording';
import { align } from '../terminal/table.ts';
import type { Text } from '../terminal/text.ts';

export function savedLines(scope: string, { recorded, changed, position, version }: Saved): Text[] {
  if (!recorded) return [`Nothing changed in ${scope} (version ${version}).`];
  return [
    `Changed ${count(changed.length, 'key')} in ${scope} (position ${position}, version ${version}):`,
    ...changed.map((key) => `  ${key}`),
  ];
}

export function planLines(scope: string, plan: Saved): Text[] {
  const { changed, backends, overrides = [], restarts = [], waiting, version } = plan;
  if (changed.length === 0) return [`Nothing would change in ${scope} (version ${version}).`];
  const rows: [string, readonly string[]][] = [
    ['Keys changed', changed],
    ['Backends added', backends?.added ?? []],
    ['Backends changed', backends?.changed ?? []],
    ['Backends removed', backends?.removed ?? []],
    ["Overrides the organization's", overrides],
    ['Restarts', restarts.length > 0 ? restarts : ['nothing']],
    ['Waits for a restart', waiting],
  ];
  const filled = rows.filter(([, names]) => names.length > 0);
  return [
    `Plan for ${scope} (version ${version}):`,
    ...align(filled.map(([label, names]) => [`  ${label}`, listOf(names, Infinity)])),
  ];
}
