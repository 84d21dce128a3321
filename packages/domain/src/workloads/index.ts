export * from './attempts.ts';
export * from './causes.ts';
export * from './destination-timeline.ts';
export * from './publication.ts';
export * from './status.ts';
export * from './steps.ts';
