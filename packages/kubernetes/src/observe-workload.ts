import type { WorkloadRef } from '@outfall/domain';
import type { Observation } from '@outfall/runtime';
import { KubernetesError } from './api/kubernetes-error.ts';
import type { Context } from './context.ts';
import { type ControllerView, choose } from './controller-view.ts';
import { MAX_REPAIRS } from './drift.ts';
import { labelledAs } from './names.ts';
import { asPod, type PodView } from './pods.ts';
import type { Progress } from './progress.ts';
import type { HeldIntent } from './receipt.ts';
import { readAdditions } from './revision-secrets.ts';
import { replaceStuckPod } from './stuck-pod.ts';

/**
 * Answers from memory, and asks the API server only about pods that are not coming up. Where an intent no longer
 * holds it reports none, so that the restart worker applies its own again, from the log.
 */
export async function observeWorkload(context: Context, workload: WorkloadRef): Promise<Observation> {
  const { views, pods } = await context.fleet.recall(workload);
  return { ...(await observeController(context, workload, views, pods)), pods: pods.map(asPod) };
}

async function observeController(
  context: Context,
  workload: WorkloadRef,
  views: readonly ControllerView[],
  pods: readonly PodView[],
): Promise<Omit<Observation, 'pods'>> {
  const { view, receipt, obstacle } = choose(workload, views);
  if (!view) return { phase: 'idle', detail: obstacle };

  const setback = context.setbacks.get(workload.id);
  if (setback?.uid === view.uid && setback.receiptAtMs === receipt?.atMs) {
    return { phase: setback.phase, detail: setback.detail };
  }
  const drift = context.ledger.check(workload.id, view, Date.now());
  if (drift && drift.repairedAtMs.length >= MAX_REPAIRS) {
    const detail = `Something keeps undoing Outfall's changes to ${view.title}, and ${MAX_REPAIRS} repairs did not hold. Stop it, then restart the workload.`;
    return { phase: 'failed', detail };
  }
  if (drift || view.needsRefit || !receipt?.intent || !view.progress) {
    return { phase: 'progressing', detail: `${view.title} has yet to be updated.` };
  }

  const { intent, withheld } = receipt;
  const progress =
    view.progress.phase === 'progressing'
      ? await advance(context, workload, view, intent, pods).catch(asDelay)
      : view.progress;
  if (!progress) return { phase: 'progressing', detail: "The revision's Secret has been deleted." };

  const troubled = pods.find(({ trouble }) => trouble);
  const notes = [
    progress.detail,
    troubled && progress.phase !== 'done' && `Pod ${troubled.name}: ${troubled.trouble}.`,
    withheld && `The platform sets ${withheld} itself, and the application gets the platform's value.`,
  ];
  return { intent, phase: progress.phase, detail: notes.filter(Boolean).join(' ') || undefined };
}

/** Clears what Kubernetes would wait for without end. Nothing if the revision must be published again. */
async function advance(
  { cluster, fleet }: Context,
  workload: WorkloadRef,
  view: ControllerView,
  intent: HeldIntent,
  pods: readonly PodView[],
): Promise<Progress | undefined> {
  // What is in memory may be behind, so it must not run into the deadline.
  const trouble = fleet.trouble();
  if (trouble) return { phase: 'waiting', detail: trouble };

  if (intent.state === 'running') {
    const starting = pods.filter(
      ({ ready, revision, request }) => !ready && revision === intent.revision && request === intent.request,
    );
    const mayLackSecret = starting.some(({ isPending }) => isPending);
    if (mayLackSecret && !(await readAdditions(cluster, workload, intent.revision))) return undefined;
    if (starting.length > 0) return view.progress;
  }
  if (view.mayBeStuck) await replaceStuckPod(cluster, labelledAs(workload), view.uid);
  return view.progress;
}

/** One namespace's trouble must not end the restart worker's walk through all the others. */
function asDelay(error: unknown): Progress {
  if (!(error instanceof KubernetesError)) throw error;
  // A refusal does not pass by itself, so the deadline runs.
  return { phase: error.status === 403 ? 'progressing' : 'waiting', detail: error.message };
}
