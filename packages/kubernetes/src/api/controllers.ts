import type { KubernetesListObject, V1Deployment, V1StatefulSet } from '@kubernetes/client-node';
import { FIELD_MANAGER, type Selection } from '../names.ts';
import type { Cluster } from './cluster.ts';
import { ignoring } from './kubernetes-error.ts';

export const KINDS = ['Deployment', 'StatefulSet'] as const;
export type Kind = (typeof KINDS)[number];

/** What the platform runs a workload's pods with. */
export type Controller = (V1Deployment & { kind: 'Deployment' }) | (V1StatefulSet & { kind: 'StatefulSet' });

export interface Patch {
  readonly strategy: 'apply' | 'merge';
  readonly metadata: object;
  readonly spec: object;
}

const CONTENT_TYPES = {
  apply: 'application/apply-patch+yaml',
  merge: 'application/strategic-merge-patch+json',
};

export function titleOf({ kind, metadata }: Controller): string {
  return `${kind} ${metadata?.name}`;
}

/** The items of a list do not state their kind. */
export function withKind(kind: Kind, object: V1Deployment | V1StatefulSet): Controller {
  return { ...object, kind } as Controller;
}

export async function listControllers(
  { apps, call }: Cluster,
  kind: Kind,
  selection: Selection,
): Promise<KubernetesListObject<Controller>> {
  const { items, metadata } = await call<KubernetesListObject<V1Deployment | V1StatefulSet>>(
    `list the ${kind}s in ${selection.namespace}`,
    (options) => apps[`listNamespaced${kind}`](selection, options),
  );
  return { metadata, items: items.map((item) => withKind(kind, item)) };
}

export async function readController(
  { apps, call }: Cluster,
  kind: Kind,
  object: { namespace: string; name: string },
): Promise<Controller | undefined> {
  const found = await call<V1Deployment | V1StatefulSet>(`read ${kind} ${object.name}`, (options) =>
    apps[`readNamespaced${kind}`](object, options),
  ).catch(ignoring(404));
  return found && withKind(kind, found);
}

export async function listEveryKind(cluster: Cluster, selection: Selection): Promise<Controller[]> {
  const lists = await Promise.all(KINDS.map((kind) => listControllers(cluster, kind, selection)));
  return lists.flatMap(({ items }) => items);
}

/**
 * Lands only on the very object and version that it was worked out from. So it cannot recreate a deleted
 * controller, and one that was held up cannot overwrite what came after it.
 */
export async function patchController(
  { apps, call }: Cluster,
  controller: Controller,
  { strategy, metadata, spec }: Patch,
): Promise<Controller> {
  const { kind } = controller;
  const { name = '', namespace = '', uid, resourceVersion } = controller.metadata ?? {};
  const request = {
    name,
    namespace,
    fieldManager: FIELD_MANAGER,
    force: strategy === 'apply' || undefined,
    body: { apiVersion: 'apps/v1', kind, metadata: { ...metadata, name, uid, resourceVersion }, spec },
  };
  const patched = await call<V1Deployment | V1StatefulSet>(
    `update ${titleOf(controller)}`,
    (options) => apps[`patchNamespaced${kind}`](request, options),
    { 'Content-Type': CONTENT_TYPES[strategy] },
  );
  return withKind(kind, patched);
}
