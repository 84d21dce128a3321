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
