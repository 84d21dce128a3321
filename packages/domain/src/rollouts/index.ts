export * from './admission.ts';
export * from './control.ts';
export * from './rollout.ts';
export * from './standing.ts';
export * from './steps-due.ts';
