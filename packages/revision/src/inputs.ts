import {
  type Backend,
  credentialKeys,
  isBackendKey,
  type Layers,
  resolveBackends,
  type Secret,
  type WorkloadRef,
} from '@outfall/domain';
import { type ValueRef, valueId } from '@outfall/keyring';

/** A workload's inputs, before any value is decrypted. */
export interface Sources {
  readonly workload: WorkloadRef;
  readonly backends: readonly Backend[];
  readonly credentials: readonly ValueRef[];
  readonly variables: readonly ValueRef[];
  /** The keys that a database's token set. */
  readonly confined: readonly string[];
}

export interface Inputs extends Pick<Sources, 'workload' | 'backends' | 'confined'> {
  readonly credentials: ReadonlyMap<string, Secret>;
  readonly variables: ReadonlyMap<string, Secret>;
}

export function sourcesOf(workload: WorkloadRef, layers: Layers): Sources {
  const refs = new Map<string, ValueRef>();
  for (const [key, { version }] of layers.organization)
    refs.set(key, { scopeId: workload.organizationId, key, version });
  for (const [key, { version }] of layers.database ?? [])
    refs.set(key, { scopeId: workload.databaseId, key, version });

  const backends = resolveBackends(layers);
  const needed = new Set(credentialKeys(backends));
  const sorted = [...refs.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  return {
    workload,
    backends,
    credentials: sorted.filter(({ key }) => needed.has(key)),
    variables: sorted.filter(({ key }) => !isBackendKey(key)),
    confined: sorted.flatMap(({ key }) => (layers.database?.get(key)?.confined ? key : [])),
  };
}

/** Nothing if a value has been erased. An empty variable counts as not set. */
export function openSources(
  sources: Sources,
  values: (id: string) => Secret | undefined,
): Inputs | undefined {
  const open = (refs: readonly ValueRef[]): [string, Secret][] =>
    refs.flatMap((ref) => {
      const value = values(valueId(ref));
      return value ? [[ref.key, value]] : [];
    });
  const credentials = open(sources.credentials);
  const variables = open(sources.variables);
  if (credentials.length < sources.credentials.length || variables.length < sources.variables.length)
    return undefined;
  return {
    ...sources,
    credentials: new Map(credentials),
    variables: new Map(variables.filter(([, value]) => value.reveal() !== '')),
  };
}
