/** Stable names for why a request was refused. Programs branch on them, so none is ever renamed. */
export type RefusalCode =
  | 'malformed'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  | 'already_exists'
  | 'conflict'
  | 'idempotency_key_reused'
  | 'stale_version'
  | 'invalid'
  | 'limit_exceeded'
  | 'address_not_allowed'
  | 'too_large'
  | 'rate_limited'
  | 'unavailable';

/** A request that Outfall will not carry out. The message is for the user and never quotes a credential. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}
