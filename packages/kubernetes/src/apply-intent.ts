import { isDeepStrictEqual } from 'node:util';
import type { WorkloadRef } from '@outfall/domain';
import { retryingConflicts } from './api/conflicts.ts';
import { type Controller, type Patch, patchController, titleOf } from './api/controllers.ts';
import { hasStatus } from './api/kubernetes-error.ts';
import type { Context } from './context.ts';
import { type ControllerView, choose, viewOf } from './controller-view.ts';
import { MAX_REPAIRS } from './drift.ts';
import { addressOf } from './names.ts';
import { detachPatch, runPatch, stopPatch, sweepPatch } from './patches.ts';
import { readPlatformVariables } from './platform-variables.ts';
import type { Progress } from './progress.ts';
import type { HeldIntent, Receipt } from './receipt.ts';
import { readAdditions } from './revision-secrets.ts';
import { applicationOf } from './template.ts';
import { threatToVolumes } from './volumes.ts';

/** Validation, RBAC or an admission policy said no. Trying again would only hold the rollout's slot. */
const REFUSALS = [400, 403, 413, 422];
/** An API server that is starting answers 403 until it has read the role bindings. */
const FORBIDDEN_GRACE_MS = 30_000;

/** Writes only if the controller is still as it was read, so a read that lags costs no more than a retry. */
export function applyIntent(context: Context, workload: WorkloadRef, intent: HeldIntent): Promise<void> {
  const { fleet, ledger, setbacks } = context;
  const { attempt } = intent;
  const earlier = setbacks.get(workload.id);
  const sinceMs = earlier?.attempt === attempt ? earlier.sinceMs : Date.now();
  setbacks.delete(workload.id);
  return retryingConflicts(async (isFirst) => {
    const known = await fleet.readKnown(workload);
    const controllers = known ? [known] : await fleet.read(workload, { mayLag: isFirst });
    const { view, receipt } = choose(workload, controllers.map(viewOf));
    const controller = controllers.find(({ metadata }) => metadata?.uid === view?.uid);
    if (!view || !controller || (receipt?.intent?.attempt ?? 0) > attempt) return;

    if (isDeepStrictEqual(receipt?.intent, intent) && !view.hasDrifted && !view.needsRefit) {
      return ledger.confirm(workload.id, view, Date.now());
    }
    const next = nextReceipt(context, workload, intent, view);
    const setback =
      next && (await write(context, workload, controller, next).catch((error) => asSetback(error, sinceMs)));
    if (!setback) return;
    // A controller that was deleted just now is refused too, since Outfall may not create one.
    await fleet.read(workload);
    setbacks.set(workload.id, { ...setback, uid: view.uid, receiptAtMs: receipt?.atMs, attempt, sinceMs });
  });
}

/** Nothing once the attempt has had all its repairs. */
function nextReceipt(
  { ledger }: Context,
  workload: WorkloadRef,
  intent: HeldIntent,
  view: ControllerView,
): Receipt | undefined {
  const atMs = Date.now();
  const last = view.receipt?.workload === workload.id ? view.receipt : undefined;
  const servedAlone =
    (intent.state !== 'stopped' && (last ? last.servedAlone : view.servesAlone)) || undefined;
  const receipt = { workload: workload.id, address: addressOf(workload), intent, atMs, servedAlone };
  const drift = ledger.check(workload.id, view, atMs);
  if (drift?.attempt !== intent.attempt) return receipt;
  if (drift.repairedAtMs.length >= MAX_REPAIRS) return undefined;
  return { ...receipt, repairedAtMs: [...drift.repairedAtMs, atMs] };
}

async function write(
  context: Context,
  workload: WorkloadRef,
  controller: Controller,
  receipt: Receipt,
): Promise<Progress | undefined> {
  const { cluster, fleet, ledger } = context;
  const patch = await patchFor(cluster, workload, controller, receipt);
  if ('phase' in patch) return patch;

  const written = await patchController(cluster, controller, patch);
  fleet.put(written);
  ledger.confirm(workload.id, viewOf(written), Date.now());
  if (patch.strategy === 'apply' && sweepPatch(written)) await sweep(context, workload, written);
  return undefined;
}

function sweep({ cluster, fleet }: Context, workload: WorkloadRef, { metadata }: Controller): Promise<void> {
  return retryingConflicts(async () => {
    const latest = (await fleet.read(workload)).find((found) => found.metadata?.uid === metadata?.uid);
    const patch = latest && sweepPatch(latest);
    if (patch) fleet.put(await patchController(cluster, latest, patch));
  });
}

async function patchFor(
  cluster: Context['cluster'],
  workload: WorkloadRef,
  controller: Controller,
  receipt: Receipt,
): Promise<Patch | Progress> {
  const { intent } = receipt;
  if (intent?.state === 'detached') return detachPatch(controller, receipt);
  const application = applicationOf(controller);
  if (intent?.state !== 'running' || !application) {
    const threat = threatToVolumes(controller);
    return threat ? { phase: 'failed', detail: threat } : stopPatch(controller, receipt);
  }

  const [additions, platform] = await Promise.all([
    readAdditions(cluster, workload, intent.revision),
    readPlatformVariables(cluster, workload.namespace, application),
  ]);
  if (!additions) throw new Error(`The Secret of revision ${intent.revision} has just been deleted.`);
  if ('missing' in platform) {
    const detail = `${titleOf(controller)} takes variables from ${platform.missing}, which is missing.`;
    return { phase: 'idle', detail };
  }
  return runPatch(controller, receipt, {
    ...intent,
    additions,
    application,
    platformVariables: platform.names,
  });
}

function asSetback(error: unknown, sinceMs: number): Progress {
  if (!hasStatus(error, ...REFUSALS)) throw error;
  const mayPass = error.status === 403 && Date.now() - sinceMs < FORBIDDEN_GRACE_MS;
  return { phase: mayPass ? 'progressing' : 'failed', detail: error.message };
}
