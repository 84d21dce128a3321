import { randomBytes } from 'node:crypto';

/** Never reused. Ids sort by age, which is how a runtime tells a workload from an earlier namesake. */
export function newId(): string {
  return Date.now().toString(36).padStart(9, '0') + randomBytes(6).toString('hex');
}
