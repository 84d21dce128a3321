import type { BackendView, Diff } from '@outfall/client';
import { shownSetting } from '@outfall/wording';
import { align } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';

type KeyDiff = Diff['keys'][number];

export function diffLines(uri: string, { from, to, keys, backends }: Diff): Text[] {
  const span = `${uri} from position ${from} to ${to}`;
  if (keys.length + backends.length === 0) return [`Nothing differs in ${span}.`];
  const sections: [string, Text[][]][] = [
    ['Keys', keys.map((key) => [[markOf(key), key.key], keyChange(key)])],
    ['Backends', backends.map((one) => [[markOf(one), one.name], backendChange(one.before, one.after)])],
  ];
  return [
    `${span}:`,
    ...sections.flatMap(([heading, rows]) =>
      rows.length > 0 ? ['', paint('bold', heading), ...align(rows)] : [],
    ),
  ];
}

function markOf({ before, after }: { before: unknown; after: unknown }): Text {
  if (before && after) return paint('yellow', '~ ');
  return after ? paint('green', '+ ') : paint('red', '- ');
}

function keyChange({ key, before, after }: KeyDiff): string {
  const sides = [before, after].flatMap((side) => {
    if (!side) return [];
    const shown = shownSetting(key, side.setting) ?? '[secret]';
    return `${shown || 'empty'} (${side.scope})`;
  });
  return sides[0] === sides[1] ? `${sides[0]}, with another value` : sides.join(' -> ');
}

function backendChange(before: BackendView | null, after: BackendView | null): string {
  const [then, now] = [factsOf(before), factsOf(after)];
  if (!before || !after) return [...then, ...now].map((fact) => fact.join(' ')).join(', ');
  const changed = [...new Set([...then.keys(), ...now.keys()])].filter(
    (name) => then.get(name) !== now.get(name),
  );
  const changes = changed.map((name) => `${name} ${then.get(name) ?? 'none'} -> ${now.get(name) ?? 'none'}`);
  return changes.join(', ') || 'see its keys';
}

function factsOf(backend: BackendView | null): Map<string, string> {
  if (!backend) return new Map();
  const { active, endpoint, protocol, samplingRatio, headerNames, targets, sources } = backend;
  const facts: [string, string][] = [
    ['state', active ? 'active' : 'inactive'],
    ['endpoint', endpoint ?? ''],
    ...Object.entries(targets).filter(([signal]) => sources[`${signal}Endpoint`]),
    ['protocol', protocol],
    ['ratio', `${samplingRatio}`],
    ['headers', headerNames.join(' ')],
  ];
  return new Map(facts.filter(([, value]) => value !== ''));
}
