import type { Bus } from '@outfall/bus';
import type { Db, Schema } from '@outfall/migrations';
import type { Postgres } from '@outfall/postgres';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';

/** What the process gives each service that it runs. */
export interface Host {
  /** The name of the service's folder, which is also its name as a consumer and in logs. */
  readonly service: string;
  readonly postgres: Postgres<Schema>;
  readonly db: Db;
  /** Absent when services follow the Postgres log. */
  readonly bus?: Bus;
  readonly logger: Logger;
  readonly metrics: Registry;
}

export interface Service {
  /** Finishes the work in hand, and takes no more. */
  stop(): Promise<void>;
}

export function together(...parts: readonly (Service | undefined)[]): Service {
  return {
    async stop(): Promise<void> {
      await Promise.all(parts.map((part) => part?.stop()));
    },
  };
}
