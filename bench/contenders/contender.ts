export interface Target {
  readonly organization: string;
  readonly database: string;
}

interface WriteRequest {
  readonly method: 'POST' | 'PATCH';
  readonly path: string;
  readonly body: string;
}

/** A server that stores one encrypted value per request, durably, before it answers. */
export interface Contender {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  write(target: Target, value: string): WriteRequest;
  /** How many writes it holds, to check against how many it acknowledged. */
  stored?(): Promise<number>;
  /** Returns once whatever a load has set off is over, so that it does not slow the next contender. */
  quiet?(): Promise<void>;
  /** Returns once its projector has taken in every write. */
  caughtUp?(): Promise<void>;
  stop(): Promise<unknown>;
}

export function targetsOf(organizations: number, databases: number): Target[] {
  return Array.from({ length: databases }, (_, index) => ({
    organization: `org${index % organizations}`,
    database: `db${index}`,
  }));
}

export function saveRequest({ organization, database }: Target, value: string): WriteRequest {
  const body = JSON.stringify({ set: { OPENAI_API_KEY: value } });
  return { method: 'PATCH', path: `/v1/orgs/${organization}/dbs/${database}/secrets`, body };
}
