import type { Backend } from '../backends/backend.ts';
import type { Project } from '../entry.ts';
import type { BackendView, Effect } from '../events/effects.ts';
import type { ChangeEvent } from '../events/event.ts';
import { workloadAfter } from '../organization/evolve.ts';
import { type ImpactKind, impactsOf } from '../organization/impact.ts';
import { type Organization, refOf } from '../organization/state.ts';
import type { Plan } from '../plan.ts';
import type { WorkloadRef } from '../workload.ts';
import { joinCauses } from './causes.ts';

/** An effect that the projector owes a workload, less the backends, which it works out when the step is due. */
export interface Step {
  readonly workload: WorkloadRef;
  readonly asOf: number;
  readonly causes: readonly number[];
  readonly project: Project;
  readonly plan: Plan;
  readonly rollout: number;
  readonly release?: 'automatic' | 'explicit';
  readonly request?: number;
  readonly scrub?: true;
  readonly withdrawn?: 'stopped' | 'deleted';
}

const MEANING: Record<ImpactKind, Pick<Step, 'release' | 'scrub' | 'withdrawn'>> = {
  resolve: {},
  hold: {},
  scrub: { scrub: true },
  release: { release: 'automatic' },
  refresh: { release: 'explicit' },
  restart: { release: 'explicit' },
  stop: { withdrawn: 'stopped' },
  delete: { withdrawn: 'deleted' },
};

export function stepsFor(organization: Organization, event: ChangeEvent): Step[] {
  const plan = event.type === 'outfall.plan.changed.v1' ? event.data.plan : organization.plan;
  const rollout = (event.type === 'outfall.rollout.requested.v1' && event.data.rollout) || event.position;
  return impactsOf(organization, event).map((impact) => ({
    workload: refOf(organization, impact),
    asOf: event.position,
    causes: [event.position],
    project: workloadAfter(impact, event)?.project ?? {},
    plan,
    rollout,
    request: impact.kind === 'restart' ? event.position : undefined,
    ...MEANING[impact.kind],
  }));
}

/**
 * Merges a burst into at most two steps: the last one that moves the target, and the last one after it.
 * They stay apart so that a manual save never rides along with the automatic one before it.
 */
export function addStep(steps: readonly Step[], step: Step): Step[] {
  const kept = movesTarget(step) ? [] : steps.filter(movesTarget);
  const merged = steps.slice(kept.length).reduceRight(absorb, step);
  return [...kept, merged];
}

/** Somebody asked for it, so it skips the quiet period. */
export function isUrgent({ release, withdrawn }: Step): boolean {
  return release === 'explicit' || withdrawn !== undefined;
}

export function withdrawal({ workload, asOf, causes, scrub }: Step, state: 'stopped' | 'deleted'): Effect {
  return { type: 'outfall.workload.withdrawn.v1', data: { workload, asOf, causes, state, scrub } };
}

export function resolution({ withdrawn: _, ...step }: Step, backends: readonly Backend[]): Effect {
  return { type: 'outfall.backends.resolved.v1', data: { ...step, backends: backends.map(viewOf) } };
}

export function viewOf(backend: Backend): BackendView {
  const { name, active, problem, provider, endpoint, protocol, samplingRatio, headerNames, sources } =
    backend;
  const targets = Object.fromEntries(
    Object.entries(backend.routes).map(([signal, { target }]) => [signal, target]),
  );
  return {
    name,
    active,
    problem,
    provider,
    endpoint,
    protocol,
    samplingRatio,
    headerNames,
    sources,
    targets,
  };
}

function movesTarget({ release, withdrawn }: Step): boolean {
  return release !== undefined || withdrawn !== undefined;
}

function absorb(later: Step, earlier: Step): Step {
  const joined = {
    ...later,
    causes: joinCauses(earlier.causes, later.causes),
    scrub: later.scrub ?? earlier.scrub,
  };
  if (!later.release) return joined;
  const release = earlier.release === 'explicit' ? 'explicit' : later.release;
  return { ...joined, release, request: later.request ?? earlier.request };
}
