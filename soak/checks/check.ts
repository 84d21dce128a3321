import type { Evidence } from './evidence.ts';
import { checkLog } from './log.ts';
import { checkRestarts } from './restarts.ts';
import { checkService } from './service.ts';
import { checkState } from './state.ts';
import { checkWrites } from './writes.ts';

const CHECKS = {
  writes: checkWrites,
  log: checkLog,
  state: checkState,
  restarts: checkRestarts,
  service: checkService,
};

/** Each violation, led by the name of the check that found it. */
export function check(evidence: Evidence): string[] {
  return Object.entries(CHECKS).flatMap(([name, run]) =>
    [...run(evidence)].map((found) => `${name}: ${found}`),
  );
}
