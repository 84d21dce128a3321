export const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__SOAK';
/** Two for the application and one for the collector, so that a pod which mixed two revisions would show. */
export const KEYS = ['A', 'B', ENDPOINT];

export type Values = Readonly<Record<string, string>>;

export interface Save {
  readonly verb: 'save';
  readonly set: Values;
  readonly unset: readonly string[];
  readonly apply: 'auto' | 'manual';
  readonly ifVersion?: number;
}

export type Write = {
  /** Travels as the write's reason, by which the checker finds it in the log. */
  readonly id: string;
  readonly uri: string;
  /** It has an Idempotency-Key, and is repeated until it is answered. Otherwise it is sent once. */
  readonly keyed: boolean;
} & (Save | { readonly verb: 'create' | 'delete' | 'start' | 'stop' | 'restart' | 'rollouts' });

export type Outcome =
  | {
      readonly is: 'acknowledged';
      readonly position: number;
      readonly recorded: boolean;
      readonly version?: number;
    }
  | { readonly is: 'refused'; readonly code: string }
  | { readonly is: 'unknown' };

/** One line of the client's record. */
export interface Sent {
  readonly write: Write;
  readonly outcome: Outcome;
  /** What became of each try: a status, or 0 for no answer. */
  readonly statuses: readonly number[];
}

export function isWithin(uri: string, scope: string): boolean {
  return uri === scope || uri.startsWith(`${scope}:`) || uri.startsWith(`${scope}/`);
}
