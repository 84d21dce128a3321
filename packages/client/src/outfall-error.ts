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

const PASSING: readonly ErrorCode[] = [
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

/** Whether trying again later can help. */
export function isPassing(error: unknown): error is OutfallError {
  return error instanceof OutfallError && (PASSING.includes(error.code) || (error.status ?? 0) >= 500);
}
