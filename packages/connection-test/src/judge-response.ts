import type { Route } from '@outfall/domain';
import type { EgressResponse } from '@outfall/egress';
import type { Verdict } from './outcome.ts';

const GRPC = { ok: 0, permissionDenied: 7, unimplemented: 12, unauthenticated: 16 };

export function judgeResponse(route: Route, response: EgressResponse): Verdict {
  const grpcStatus = String(response.headers['grpc-status']);
  if (!/^\d{1,2}$/.test(grpcStatus)) return judgeHttp(route, response);
  return route.protocol === 'grpc'
    ? judgeGrpc(route, Number(grpcStatus), response)
    : { outcome: 'wrong_protocol', message: 'The server answered in gRPC. Set the protocol to grpc.' };
}

function judgeGrpc(route: Route, status: number, { headers }: EgressResponse): Verdict {
  const answered = `The server answered gRPC status ${status}.`;
  if (status === GRPC.ok) return { outcome: 'accepted', message: 'Accepted.' };
  if (status === GRPC.unauthenticated || status === GRPC.permissionDenied)
    return wrongCredential(route, answered);
  if (status !== GRPC.unimplemented)
    return { outcome: 'rejected', message: `${answered} Its own log may say why.` };
  // The same status stands for a compression that the server lacks.
  return /compress/i.test(String(headers['grpc-message']))
    ? { outcome: 'rejected', message: `${answered} It does not take gzip. Set the compression to none.` }
    : { outcome: 'wrong_path', message: `${answered} It has no OTLP service for this signal.` };
}

function judgeHttp(route: Route, response: EgressResponse): Verdict {
  const { status } = response;
  const answered = `The server answered HTTP ${status}.`;
  if (status === 401 || status === 403) return wrongCredential(route, answered);
  if (status >= 300 && status < 400) {
    const advice =
      !route.tls && response.headers.location?.startsWith('https:') ? 'https://' : 'the final URL';
    return {
      outcome: 'redirect',
      message: `${answered} That is a redirect, which the collector would follow with your headers. Use ${advice}.`,
    };
  }
  if (status < 300 && isWebPage(response)) {
    return {
      outcome: 'web_page',
      message: `${answered} That was a web page, so telemetry would be lost unnoticed. Use the OTLP endpoint, not the address that you sign in at.`,
    };
  }
  if (route.protocol === 'grpc' && status < 500 && status !== 429) {
    return {
      outcome: 'wrong_protocol',
      message: `${answered} That is not gRPC. Check the port, or use http/protobuf.`,
    };
  }
  if (status < 300) return { outcome: 'accepted', message: 'Accepted.' };
  if (status === 404 || status === 405) {
    return {
      outcome: 'wrong_path',
      message: `${answered} Check the path, and that the backend takes this signal.`,
    };
  }
  if (status === 415) {
    return { outcome: 'wrong_protocol', message: `${answered} Try another protocol, or no compression.` };
  }
  const advice =
    status === 429 || status >= 500 ? 'It is busy or failing. Try again later.' : 'Its own log may say why.';
  return { outcome: 'rejected', message: `${answered} ${advice}` };
}

function wrongCredential({ headers }: Route, answered: string): Verdict {
  const advice = headers
    ? `Check the credential in ${headers.key}, and that it belongs to this region.`
    : 'It wants a credential, and this backend has no headers.';
  return { outcome: 'wrong_credential', message: `${answered} ${advice}` };
}

/** Some receivers answer with no body and their framework's default type, which is HTML. */
function isWebPage({ headers, body }: EgressResponse): boolean {
  return /html/i.test(headers['content-type'] ?? '')
    ? body.length > 0
    : /^\s*<(?:!doctype|html)/i.test(body.toString());
}
