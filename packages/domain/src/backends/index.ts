export * from './addresses.ts';
export * from './browser.ts';
export * from './check.ts';
export { keepsApproval, recipientsOf, refuseWithheld, withheldKeys } from './confinement.ts';
export { holdsCredential } from './keys.ts';
export { credentialKeys, resolveBackends } from './resolve.ts';
export * from './test-plan.ts';
export * from './values.ts';
