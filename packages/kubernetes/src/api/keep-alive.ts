import { Agent } from 'node:https';
import { isDeepStrictEqual } from 'node:util';
import type { RequestContext } from '@kubernetes/client-node';

/** Shorter than the API server's own, so that it never closes a connection just as it is used. */
const IDLE_MS = 30_000;

/** The client makes an agent for each request, and so a TLS handshake. This keeps one while the certificates last. */
export function keepingAlive(): (request: RequestContext) => void {
  let kept: { options: object; agent: Agent } | undefined;
  return (request) => {
    const fresh = request.getAgent();
    if (!(fresh instanceof Agent)) return;
    const { options } = fresh;
    if (!kept || !isDeepStrictEqual(kept.options, options)) {
      kept = { options, agent: new Agent({ ...options, keepAlive: true, timeout: IDLE_MS }) };
    }
    request.setAgent(kept.agent);
  };
}
