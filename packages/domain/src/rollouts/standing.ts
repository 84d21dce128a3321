/**
 * Where a workload stands in its rollout, in the order that tallies are shown.
 * - `unchanged`: it runs that revision already.
 * - `deferred`: it has no pods to restart, and takes the revision when it has.
 * - `superseded`: a later command gave it another target first.
 */
export const STANDINGS = [
  'done',
  'restarting',
  'queued',
  'failed',
  'unchanged',
  'deferred',
  'superseded',
] as const;
export type Standing = (typeof STANDINGS)[number];
