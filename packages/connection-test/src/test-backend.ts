import { type Backend, parseHeaders, type Route, type Secret, SIGNALS, type Signal } from '@outfall/domain';
import { EgressError, type EgressRequest, type Guard, send } from '@outfall/egress';
import { judgeFailure } from './judge-failure.ts';
import { judgeResponse } from './judge-response.ts';
import type { SignalResult } from './outcome.ts';
import { probe } from './probe.ts';

type Credentials = ReadonlyMap<string, Secret>;

const MAX_TIMEOUT_MS = 10_000;

/** One result for each signal that the backend has a route for. `credentials` is plaintext by key. */
export async function testBackend(
  backend: Backend,
  credentials: Credentials,
  guard: Guard,
): Promise<SignalResult[]> {
  const tests = SIGNALS.flatMap((signal) => {
    const route = backend.routes[signal];
    return route ? { signal, route, request: requestFor(backend, signal, route, credentials) } : [];
  });
  return Promise.all(
    tests.map(async ({ signal, route, request }) => {
      const startedMs = performance.now();
      const verdict = await send(guard, request).then(
        (response) => judgeResponse(route, response),
        (error: unknown) => (error instanceof EgressError ? judgeFailure(error) : Promise.reject(error)),
      );
      const durationMs = Math.round(performance.now() - startedMs);
      return { signal, protocol: route.protocol, target: route.target, ...verdict, durationMs };
    }),
  );
}

function requestFor(backend: Backend, signal: Signal, route: Route, credentials: Credentials): EgressRequest {
  const plaintextOf = (key: string): Secret => {
    const value = credentials.get(key);
    if (!value) throw new Error(`The connection test was not given the value of ${key}.`);
    return value;
  };
  const own = route.headers ? parseHeaders(plaintextOf(route.headers.key)) : [];
  const { headers, ...request } = probe(signal, route, backend.compression);
  return {
    ...request,
    headers: { 'user-agent': 'outfall-connection-test', ...Object.fromEntries(own), ...headers },
    tls: Object.fromEntries(Object.entries(backend.pemKeys).map(([use, key]) => [use, plaintextOf(key)])),
    timeoutMs: Math.min(backend.timeoutMs || MAX_TIMEOUT_MS, MAX_TIMEOUT_MS),
  };
}
