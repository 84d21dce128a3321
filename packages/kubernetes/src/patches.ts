import type { V1Container, V1PodTemplateSpec } from '@kubernetes/client-node';
import type { Controller, Patch } from './api/controllers.ts';
import { FIELD_MANAGER, REQUEST_ANNOTATION, REVISION_ANNOTATION, SIDECAR, WORKLOAD_LABEL } from './names.ts';
import { asAnnotation, type Receipt, receiptOn } from './receipt.ts';
import type { Additions } from './revision-secrets.ts';
import {
  digestOfOurs,
  digestOfTheirs,
  isFromRevision,
  namesRevision,
  platformEnv,
  templateOf,
} from './template.ts';

const NAMED_KEYS = 10;
const DELETE = { $patch: 'delete' };

/** A running intent, with what was read to fit it to the platform's template. */
interface Fitting {
  readonly revision: string;
  readonly request: number;
  readonly additions: Additions;
  readonly application: V1Container;
  readonly platformVariables: ReadonlySet<string>;
}

/** Switches config, variables and sidecar in one step, and scales a stopped workload back up in the same one. */
export function runPatch(controller: Controller, receipt: Receipt, fitting: Fitting): Patch {
  const { revision, request, additions, application, platformVariables } = fitting;
  const variables = additions.variables.filter(({ name }) => !platformVariables.has(name));
  const withheld = additions.variables.map(({ name }) => name).filter((name) => platformVariables.has(name));
  // An entry that the platform has since filled with its own value would be deleted if it were left out.
  const ceded = platformEnv(application).filter((name) => isApplied(controller, envPath(application, name)));

  const labels = { [WORKLOAD_LABEL]: receipt.workload };
  const template: V1PodTemplateSpec = {
    metadata: {
      labels,
      annotations: { [REVISION_ANNOTATION]: revision, [REQUEST_ANNOTATION]: `${request}` },
    },
    spec: {
      initContainers: [additions.sidecar],
      containers: [{ name: application.name, env: [...ceded.map((name) => ({ name })), ...variables] }],
      volumes: [additions.volume],
    },
  };
  const annotations = asAnnotation({
    ...receipt,
    ours: digestOfOurs(template),
    theirs: digestOfTheirs(application),
    withheld: listed(withheld),
  });
  return {
    strategy: 'apply',
    metadata: { labels, annotations },
    spec: { replicas: replicasToApply(controller, receipt), template },
  };
}

export function stopPatch(controller: Controller, receipt: Receipt): Patch {
  const annotations = asAnnotation(remembering(controller, receipt));
  return { strategy: 'merge', metadata: { annotations }, spec: { replicas: 0 } };
}

/** Frees a stopped workload's Secret. A pod that someone starts meanwhile is still labelled, and so is seen. */
export function releasePatch(controller: Controller, receipt: Receipt): Patch {
  return strippingPatch(controller, receipt, { podLabel: receipt.workload });
}

/** Back to the platform's own template, so a pod that was never replaced is up to date again. */
export function detachPatch(controller: Controller, receipt: Receipt): Patch {
  return strippingPatch(controller, receipt, {});
}

/**
 * Stops the pods that run on a revision, which would otherwise all restart without their variables. The controller
 * keeps its label, to be found until they are gone.
 */
export function removalPatch(controller: Controller, receipt: Receipt): Patch {
  const replicas = namesRevision(templateOf(controller)) ? 0 : undefined;
  return strippingPatch(controller, remembering(controller, receipt), { replicas });
}

export const UNMARK_PATCH: Patch = {
  strategy: 'merge',
  metadata: { labels: { [WORKLOAD_LABEL]: null } },
  spec: {},
};

function strippingPatch(
  controller: Controller,
  receipt: Receipt,
  { replicas, podLabel }: { readonly replicas?: number; readonly podLabel?: string },
): Patch {
  const sidecar = [{ name: SIDECAR, ...DELETE }];
  const template = {
    metadata: {
      labels: { [WORKLOAD_LABEL]: podLabel ?? null },
      annotations: { [REVISION_ANNOTATION]: null, [REQUEST_ANNOTATION]: null },
    },
    spec: { initContainers: sidecar, volumes: sidecar, containers: withoutVariables(controller, () => true) },
  };
  return {
    strategy: 'merge',
    metadata: { labels: { [WORKLOAD_LABEL]: receipt.workload }, annotations: asAnnotation(receipt) },
    spec: { replicas, template },
  };
}

/**
 * An apply leaves behind the old variables that another manager owns too, as it does after a restore from a
 * backup or `kubectl rollout undo`. This deletes them.
 */
export function sweepPatch(applied: Controller): Patch | undefined {
  const containers = withoutVariables(
    applied,
    (container, name) => !isApplied(applied, envPath(container, name)),
  );
  if (containers.length === 0) return undefined;
  return { strategy: 'merge', metadata: {}, spec: { template: { spec: { containers } } } };
}

function withoutVariables(
  controller: Controller,
  isUnwanted: (container: V1Container, name: string) => boolean,
): object[] {
  return (templateOf(controller).spec?.containers ?? []).flatMap((container) => {
    const env = (container.env ?? [])
      .filter((variable) => isFromRevision(variable) && isUnwanted(container, variable.name))
      .map(({ name }) => ({ name, ...DELETE }));
    return env.length > 0 ? [{ name: container.name, env }] : [];
  });
}

/** The count is the platform's, except after a stop. Once applied it is repeated, or it would fall back to 1. */
function replicasToApply(controller: Controller, receipt: Receipt): number | undefined {
  const current = controller.spec?.replicas;
  const beforeStop = current === 0 ? remembered(controller, receipt) : undefined;
  return beforeStop ?? (isApplied(controller, ['f:spec', 'f:replicas']) ? current : undefined);
}

function remembering(controller: Controller, receipt: Receipt): Receipt {
  return { ...receipt, replicas: controller.spec?.replicas || remembered(controller, receipt) || 0 };
}

/** By address, so that a namesake gets the count back too. */
function remembered(controller: Controller, { address }: Receipt): number | undefined {
  const last = receiptOn(controller);
  return last?.address === address ? last.replicas : undefined;
}

function envPath(container: V1Container, name: string): string[] {
  const item = (key: string): string => `k:${JSON.stringify({ name: key })}`;
  return ['f:spec', 'f:template', 'f:spec', 'f:containers', item(container.name), 'f:env', item(name)];
}

/** Whether Outfall's last apply still holds this field. */
function isApplied({ metadata }: Controller, path: readonly string[]): boolean {
  type Fields = { readonly [field: string]: Fields | undefined };
  const entry = metadata?.managedFields?.find(
    ({ manager, operation }) => manager === FIELD_MANAGER && operation === 'Apply',
  );
  return path.reduce((fields, field) => fields?.[field], entry?.fieldsV1 as Fields | undefined) !== undefined;
}

function listed(names: readonly string[]): string | undefined {
  const more = names.length > NAMED_KEYS ? ` and ${names.length - NAMED_KEYS} more` : '';
  return names.slice(0, NAMED_KEYS).join(', ') + more || undefined;
}
