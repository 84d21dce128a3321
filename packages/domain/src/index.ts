export * from './backends/index.ts';
export * from './entry.ts';
export * from './plan.ts';
export * from './refusal.ts';
export * from './secret.ts';
export * from './workload.ts';
