export type { Rendered, Site } from './render.ts';
export * from './renderer.ts';
