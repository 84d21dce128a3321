import { randomBytes } from 'node:crypto';
import type { TcpProxy } from '@outfall/testkit/tcp-proxy';
import type { Replica } from './replica.ts';

/** A replica, and the proxy that lies on one of its ways. */
export interface Proxied {
  readonly replica: Replica;
  readonly proxy: TcpProxy;
}

/** A running Outfall, as far as the writers and the checker know it. */
export interface System {
  readonly token: string;
  readonly dataDir: string;
  readonly replicas: readonly Replica[];
  /** The replicas that serve the API. Writers reach them through the proxies. */
  readonly apis: readonly Proxied[];
  /** Every message in Kafka, if there is one. */
  messages?(): Promise<string[]>;
  close(): Promise<void>;
}

export function sharedSettings(dataDir: string, token: string): Record<string, string> {
  return {
    OUTFALL_DATA_DIR: dataDir,
    OUTFALL_MASTER_KEY: randomBytes(32).toString('base64'),
    OUTFALL_OPERATOR_TOKEN: token,
    OUTFALL_RUNTIME: 'files',
    // Short, so that most saves get a restart of their own for a fault to strike.
    OUTFALL_DEBOUNCE_MS: '20',
  };
}
