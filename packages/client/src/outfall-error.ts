import type { RefusalCode } from '@outfall/domain';

/** The server's own codes, and those for a call that got no answer from it. */
export type ErrorCode =
  | RefusalCode
  | 'internal'
  | 'unreachable'
  | 'connection_lost'
  | 'timed_out'
  | 'redirected'
  | 'unexpected_answer';

const OUTAGE_STATUSES: readonly (number | undefined)[] = [429, 502, 503, 504];
const OUTAGES: readonly ErrorCode[] = [
  'unreachable',
  'connection_lost',
  'timed_out',
  'unavailable',
  'rate_limited',
];

/** How every call fails. It holds neither the token nor the request, so it is safe to log. */
export class OutfallError extends Error {
  override readonly name = 'OutfallError';
  readonly code: ErrorCode;
  readonly detail: string;
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;

  constructor(code: ErrorCode, detail: string, status?: number) {
    super(detail);
    this.code = code;
    this.detail = detail;
    this.status = status;
  }
}

/** Whether the server was away or busy. A wait outlasts that, and ends with anything else. */
export function isOutage(error: unknown): error is OutfallError {
  return (
    error instanceof OutfallError && (OUTAGES.includes(error.code) || OUTAGE_STATUSES.includes(error.status))
  );
}

/** Whether trying again later can help. What runs for good outlasts the server's own faults too. */
export function isPassing(error: unknown): error is OutfallError {
  return (error instanceof OutfallError && (error.status ?? 0) >= 500) || isOutage(error);
}
