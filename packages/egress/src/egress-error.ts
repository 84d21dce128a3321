/** `broken`: connected, but no well-formed answer came back. */
export type EgressFailure = 'blocked' | 'dns' | 'refused' | 'timeout' | 'tls' | 'broken';

const MESSAGES: Readonly<Record<EgressFailure, string>> = {
  blocked:
    'The host is a loopback, private or cluster-internal address that OUTFALL_EGRESS_ALLOW does not list',
  dns: "The host's name could not be resolved",
  refused: 'No connection could be made',
  timeout: 'No answer came in time',
  tls: 'The TLS handshake failed',
  broken: 'The server closed the connection or answered in another protocol',
};

/** It keeps the cause's code and drops the cause, whose text and fields can hold what the server sent. */
export class EgressError extends Error {
  override readonly name = 'EgressError';
  readonly failure: EgressFailure;
  /** Node's or OpenSSL's, such as `ECONNREFUSED` or `CERT_HAS_EXPIRED`. */
  readonly code: string | undefined;

  constructor(failure: EgressFailure, cause?: unknown) {
    const code = codeOf(cause);
    super(`${MESSAGES[failure]}${code ? ` (${code})` : ''}.`);
    this.failure = failure;
    this.code = code;
  }
}

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** For a promise's `catch`: names the failure after the step that it happened in. */
export function failAs(failure: EgressFailure): (cause: unknown) => never {
  return (cause) => {
    throw cause instanceof EgressError ? cause : new EgressError(failure, cause);
  };
}
