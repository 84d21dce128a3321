export * from './data-folder.ts';
export * from './files.ts';
export { lockFolder } from './folder-lock.ts';
