// What the console and the client use of the domain. Nothing reachable from here imports from Node.
export { covers } from './access/caller.ts';
export * from './access/role.ts';
export * from './backends/browser.ts';
export { keyOf } from './backends/keys.ts';
export * from './events/checkpoint.ts';
export * from './refusal.ts';
export * from './rollouts/standing.ts';
export * from './uri.ts';
