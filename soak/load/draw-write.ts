import type { Random } from '../random.ts';
import { ENDPOINT, isWithin, KEYS, type Save, type Write } from './write.ts';

// Few names, so that writers collide and namesakes follow each other.
export const ORGANIZATIONS = ['pxt://north', 'pxt://south', 'pxt://west'];
const DATABASES = ORGANIZATIONS.flatMap((organization) =>
  ['a', 'b'].map((name) => `${organization}:${name}`),
);
const SERVICES = DATABASES.map((database) => `${database}/web`);
export const WORKLOADS = [...DATABASES, ...SERVICES];
const SCOPES = [...ORGANIZATIONS, ...DATABASES];

const MIX: readonly (readonly [weight: number, verb: Write['verb'], uris: readonly string[]])[] = [
  [90, 'save', SCOPES],
  [24, 'restart', WORKLOADS],
  [10, 'rollouts', SCOPES],
  [6, 'stop', WORKLOADS],
  [14, 'start', WORKLOADS],
  [4, 'delete', DATABASES],
  [8, 'delete', SERVICES],
  [1, 'delete', ORGANIZATIONS],
  [12, 'create', WORKLOADS],
  [2, 'create', ORGANIZATIONS],
];
const WEIGHTED = MIX.flatMap((row) => Array.from({ length: row[0] }, () => row));

/** One writer's writes, without end. `versions` holds each scope's as last heard, which is often out of date. */
export function* drawWrites(
  random: Random,
  nextId: () => string,
  versions: ReadonlyMap<string, number>,
): Generator<Write> {
  for (;;) {
    const write = drawWrite(random, nextId(), versions);
    yield write;
    if (write.verb !== 'delete' || random.oneIn(4)) continue;
    for (const uri of [...ORGANIZATIONS, ...WORKLOADS].filter((one) => isWithin(one, write.uri))) {
      yield { id: nextId(), uri, keyed: true, verb: 'create' };
    }
  }
}

function drawWrite(random: Random, id: string, versions: ReadonlyMap<string, number>): Write {
  const [, verb, uris] = random.pick(WEIGHTED);
  const common = { id, uri: random.pick(uris), keyed: !random.oneIn(8) };
  if (verb !== 'save') return { ...common, verb };
  const ifVersion = random.oneIn(5) ? (versions.get(common.uri) ?? 1) : undefined;
  return { ...common, ...drawEdit(random, id), verb, apply: random.oneIn(12) ? 'manual' : 'auto', ifVersion };
}

/** Most values name their write. Some recur, which makes no-ops and returns to an earlier revision. */
function drawEdit(random: Random, id: string): Pick<Save, 'set' | 'unset'> {
  const keys = random.shuffle(KEYS).slice(0, random.between(1, KEYS.length));
  const unset = keys.filter(() => random.oneIn(4));
  const text = random.oneIn(6) ? 'usual' : id;
  const set = keys
    .filter((key) => !unset.includes(key))
    .map((key) => [key, key === ENDPOINT ? `https://${text}.example.com` : text]);
  return { set: Object.fromEntries(set), unset };
}
