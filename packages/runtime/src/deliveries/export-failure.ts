// A backend's answer can echo a credential in any encoding, so no filter could make it safe to show.
// The collector's error only ever selects one of these sentences; no more than a status code is copied.

const CREDENTIAL = 'The backend refused the credential. Check its headers.';
const PERMISSION = 'The credential is not allowed to send this. Check its permissions.';
const WRONG_PLACE =
  "The backend does not take this signal there. Check the endpoint's path and the protocol.";
const BAD_DATA = 'The backend refused the data. Check the protocol, and the headers that it needs.';
const OVER_LIMIT = 'The backend is limiting the size or the rate of requests. Check your quota with it.';
const BACKEND_FAULT = 'The backend has trouble of its own.';

const HTTP_STATUSES: Readonly<Record<string, string>> = {
  401: CREDENTIAL,
  403: PERMISSION,
  404: WRONG_PLACE,
  405: WRONG_PLACE,
  413: OVER_LIMIT,
  429: OVER_LIMIT,
};

const GRPC_CODES = new Map([
  ['Unauthenticated', CREDENTIAL],
  ['PermissionDenied', PERMISSION],
  ['NotFound', WRONG_PLACE],
  ['Unimplemented', WRONG_PLACE],
  ['InvalidArgument', BAD_DATA],
  ['ResourceExhausted', OVER_LIMIT],
  ['Internal', BACKEND_FAULT],
]);

const OTHER_CAUSES: readonly (readonly [RegExp, string])[] = [
  [/queue is full/, 'The queue is full: the backend takes records more slowly than they come.'],
  [/element size too large/, 'More came at once than the queue holds. Send smaller records.'],
  [
    /retrieving credentials|refresh cached credentials/,
    "The pod has no AWS credentials. Tell Outfall's operator.",
  ],
  [
    /no such host|zero addresses|name resolver|lookup /,
    'The host name does not resolve. Check the endpoint.',
  ],
  [/connection refused/, "The connection was refused. Check the endpoint's host and port."],
  [/no route to host|network is unreachable/, 'The host cannot be reached from the pod.'],
  [/x509: /, "The backend's certificate is not trusted, has expired or names another host."],
  [/HTTP response to HTTPS|look like a TLS handshake/, 'The backend does not speak TLS on that port.'],
  [/tls: /, 'The TLS handshake failed. Check whether the backend needs a client certificate.'],
  [
    /server preface|frame too large/,
    'The backend does not speak gRPC there. Check the protocol and the scheme.',
  ],
  [/Timeout exceeded|deadline exceeded|i\/o timeout/, 'The backend did not answer in time.'],
  [/connection reset|broken pipe|EOF/, 'The backend closed the connection without answering.'],
  [/no space left/, "The disk is full. Tell Outfall's operator."],
  [/code = Unavailable/, `gRPC Unavailable. ${BACKEND_FAULT}`],
];

/** Why an export failed and what to do, given the collector's error text. */
export function describeExportFailure(error: string): string {
  const status = /responded with HTTP Status Code (\d{3})/.exec(error)?.[1];
  if (status)
    return `HTTP ${status}. ${HTTP_STATUSES[status] ?? (status >= '500' ? BACKEND_FAULT : BAD_DATA)}`;

  const code = /rpc error: code = (\w+)/.exec(error)?.[1] ?? '';
  if (GRPC_CODES.has(code)) return `gRPC ${code}. ${GRPC_CODES.get(code)}`;

  const cause = OTHER_CAUSES.find(([pattern]) => pattern.test(error))?.[1];
  return cause ?? 'The export failed. `outfall backend test` may tell why.';
}
