import type { WorkloadRef } from '@outfall/domain';
import { type Controller, type Kind, titleOf } from './api/controllers.ts';
import { addressOf, CONTAINER_ANNOTATION } from './names.ts';
import { type Progress, progressOf } from './progress.ts';
import { type Receipt, receiptOn } from './receipt.ts';
import { applicationOf, digestOfOurs, digestOfTheirs, namesRevision, templateOf } from './template.ts';

/** All that is kept in memory of a controller. */
export interface ControllerView {
  readonly uid: string;
  readonly kind: Kind;
  readonly name: string;
  readonly title: string;
  readonly isTerminating: boolean;
  readonly hasApplication: boolean;
  readonly receipt?: Receipt;
  readonly progress?: Progress;
  /** Somebody has undone part of what the receipt says. */
  readonly hasDrifted: boolean;
  /** The platform has changed its own variables since. */
  readonly needsRefit: boolean;
  /** It has a ready pod, and nothing of Outfall's in its template. */
  readonly servesAlone: boolean;
  /** A StatefulSet with a pod that is not ready. It waits for that pod, even if the pod is out of date or unwanted. */
  readonly mayBeStuck: boolean;
}

export function viewOf(controller: Controller): ControllerView {
  const { kind, metadata, status } = controller;
  const receipt = receiptOn(controller);
  const application = applicationOf(controller);
  const isRunning = receipt?.intent?.state === 'running';
  const ready = status?.readyReplicas ?? 0;
  return {
    uid: metadata?.uid ?? '',
    kind,
    name: metadata?.name ?? '',
    title: titleOf(controller),
    isTerminating: Boolean(metadata?.deletionTimestamp),
    hasApplication: application !== undefined,
    receipt,
    progress: receipt && progressOf(controller, receipt),
    hasDrifted: receipt !== undefined && isUndone(controller, receipt),
    needsRefit: isRunning && application !== undefined && receipt.theirs !== digestOfTheirs(application),
    servesAlone: ready > 0 && !namesRevision(templateOf(controller)),
    mayBeStuck: kind === 'StatefulSet' && ready < (status?.replicas ?? 0),
  };
}

function isUndone(controller: Controller, { intent, ours }: Receipt): boolean {
  if (intent?.state === 'stopped') return controller.spec?.replicas !== 0;
  const template = templateOf(controller);
  return intent?.state === 'running' ? ours !== digestOfOurs(template) : namesRevision(template);
}

export type Choice =
  | { readonly view: ControllerView; readonly receipt?: Receipt; readonly obstacle?: never }
  | { readonly view?: never; readonly receipt?: never; readonly obstacle: string };

/** The one controller at a workload's address, with its receipt if that is this workload's. Else why there is none. */
export function choose(workload: WorkloadRef, found: readonly ControllerView[]): Choice {
  const views = found.filter(({ isTerminating }) => !isTerminating);
  const [view] = views;
  if (!view) {
    const detail = `It is missing: no Deployment or StatefulSet in the namespace ${workload.namespace} has its labels.`;
    return { obstacle: detail };
  }
  if (views.length > 1) {
    const titles = views.map(({ title }) => title).sort();
    return { obstacle: `${titles.slice(0, 2).join(' and ')} both have its labels. Leave them on only one.` };
  }
  const { title, receipt, hasApplication } = view;
  const isOwn = receipt?.workload === workload.id;
  // Ids sort by age.
  if (
    receipt?.address === addressOf(workload) &&
    (isOwn ? !receipt.intent : receipt.workload > workload.id)
  ) {
    return { obstacle: `${title} no longer belongs to this workload, which was deleted.` };
  }
  if (!hasApplication)
    return { obstacle: `${title} has no container of the name in ${CONTAINER_ANNOTATION}.` };
  return { view, receipt: isOwn ? receipt : undefined };
}
