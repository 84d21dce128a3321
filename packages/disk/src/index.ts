export * from './files.ts';
export { lockFolder } from './folder-lock.ts';
export * from './data-folder.ts';
