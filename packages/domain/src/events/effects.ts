import { z } from 'zod';
import { PROTOCOLS } from '../backends/backend.ts';
import { PLANS } from '../plan.ts';
import { projectSchema } from './changes.ts';

export const backendViewSchema = z.object({
  name: z.string(),
  active: z.boolean(),
  problem: z.string().optional(),
  provider: z.string().optional(),
  endpoint: z.string().nullable(),
  protocol: z.enum(PROTOCOLS),
  samplingRatio: z.number(),
  headerNames: z.array(z.string()).readonly(),
  sources: z.record(z.string(), z.enum(['org', 'db', 'project', 'default'])),
  targets: z.record(z.string(), z.string()).describe('Where each signal goes.'),
});
export type BackendView = z.infer<typeof backendViewSchema>;

const effect = z.object({
  workload: z.object({
    id: z.string(),
    organizationId: z.string(),
    organization: z.string(),
    databaseId: z.string(),
    database: z.string(),
    service: z.string().optional(),
    namespace: z.string(),
  }),
  asOf: z.int().describe('The position of the command whose inputs this follows from.'),
  causes: z.array(z.int()).readonly().describe('Positions of the commands behind it, oldest first.'),
});

const attempt = effect.extend({
  attempt: z.int().describe("Counts the workload's starts, restarts, rollbacks, stops and removal."),
  revision: z.string().optional(),
});
const sent = attempt.extend({
  request: z.int().optional().describe('Position of the last request to start or restart.'),
});
const failed = attempt.extend({ error: z.string() });
const deferred = attempt.extend({ detail: z.string().describe('Why it has no pods to act on for now.') });
const scrub = z
  .literal(true)
  .optional()
  .describe('Values were erased, so revisions that do not run are deleted.');
const rollout = z.int().describe('The position of the command that began the rollout.');

/** The data of each consequence, by event type. */
export const EFFECT_SCHEMAS = {
  'outfall.backends.resolved.v1': effect.extend({
    backends: z.array(backendViewSchema),
    project: projectSchema,
    plan: z.enum(PLANS),
    rollout,
    scrub,
    release: z
      .enum(['automatic', 'explicit'])
      .optional()
      .describe('Absent while the workload waits for a restart or is stopped.'),
    request: z.int().optional().describe('Position of a request to start or restart.'),
  }),
  'outfall.workload.withdrawn.v1': effect.extend({ state: z.enum(['stopped', 'deleted']), scrub }),
  'outfall.config.published.v1': effect.extend({
    revision: z.string(),
    inputs: z.string().describe('Keyed digest of the inputs alone, which an upgrade leaves as it is.'),
    request: z.int(),
    rollout,
    project: projectSchema,
    ports: z.object({ grpc: z.int(), http: z.int(), metrics: z.int(), health: z.int() }),
  }),
  'outfall.rollout.halted.v1': effect.extend({ rollout }),
  'outfall.start.sent.v1': sent,
  'outfall.start.completed.v1': attempt,
  'outfall.start.failed.v1': failed,
  'outfall.start.deferred.v1': deferred,
  'outfall.restart.sent.v1': sent,
  'outfall.restart.completed.v1': attempt,
  'outfall.restart.failed.v1': failed,
  'outfall.restart.deferred.v1': deferred,
  'outfall.rollback.sent.v1': sent,
  'outfall.rollback.completed.v1': attempt,
  'outfall.rollback.failed.v1': failed,
  'outfall.rollback.deferred.v1': deferred,
  'outfall.stop.sent.v1': sent,
  'outfall.stop.completed.v1': attempt,
  'outfall.stop.failed.v1': failed,
  'outfall.stop.deferred.v1': deferred,
  'outfall.removal.sent.v1': sent,
  'outfall.removal.completed.v1': attempt,
  'outfall.removal.failed.v1': failed,
  'outfall.removal.deferred.v1': deferred,
};

export type EffectType = keyof typeof EFFECT_SCHEMAS;

export type Effect<Type extends EffectType = EffectType> = {
  [T in Type]: { readonly type: T; readonly data: z.infer<(typeof EFFECT_SCHEMAS)[T]> };
}[Type];

export const ACTIONS = ['start', 'restart', 'rollback', 'stop', 'removal'] as const;
export const STAGES = ['sent', 'completed', 'failed', 'deferred'] as const;
export type Action = (typeof ACTIONS)[number];
export type Stage = (typeof STAGES)[number];
export type AttemptEffect<S extends Stage> = Effect<`outfall.${Action}.${S}.v1`>;

/** The five actions share their stages, so most code asks only for the stage. */
export function atStage<S extends Stage>(effect: Effect, stage: S): effect is Effect & AttemptEffect<S> {
  return effect.type.endsWith(`.${stage}.v1`);
}

export function actionOf(effect: AttemptEffect<Stage>): Action {
  return effect.type.split('.')[1] as Action;
}
