export { findProject, type ProjectDatabase, type ProjectFile } from './project-file.ts';
export { readSecretsFile } from './secrets-file.ts';
