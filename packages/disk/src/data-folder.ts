import envPaths from 'env-paths';

/** What a server leaves in its data folder, for its next start and for the CLI on the same machine. */
export const DATA_FILES = {
  database: 'database',
  watermark: 'watermark',
  masterKey: 'master.key',
  operatorToken: 'operator.token',
  serverUrl: 'server.url',
} as const;

export function defaultDataDir(): string {
  return envPaths('outfall', { suffix: '' }).data;
}
