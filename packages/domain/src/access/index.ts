export * from './caller.ts';
export * from './role.ts';
export * from './token.ts';
