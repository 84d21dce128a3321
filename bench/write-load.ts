import { randomBytes, randomInt } from 'node:crypto';
import autocannon from 'autocannon';
import type { Contender, Target } from './contenders/contender.ts';
import { median, quantile } from './report.ts';

const TARGETS_PER_CLIENT = 100;

interface Load {
  readonly clients: number;
  readonly seconds: number;
  readonly targets: readonly Target[];
}

export interface LoadResult {
  readonly perSecond: number;
  readonly medianMs: number;
  readonly p99Ms: number;
  /** By `performance.now()`. */
  readonly endedAt: number;
}

/** Each client waits for its answer, then writes again. It fails unless every acknowledged write was stored. */
export async function writeLoad(
  contender: Contender,
  { clients, seconds, targets }: Load,
): Promise<LoadResult> {
  const before = await contender.stored?.();
  const latenciesMs: number[] = [];
  let startedAt = 0;

  const result = await autocannon({
    url: contender.url,
    headers: { 'content-type': 'application/json', ...contender.headers },
    connections: clients,
    duration: seconds,
    setupClient(client) {
      // Built ahead, to spare the shared cores. Each target comes twice with two values, so no write is a no-op.
      const own = Array.from(
        { length: TARGETS_PER_CLIENT },
        () => targets[randomInt(targets.length)] as Target,
      );
      client.setRequests(
        [...own, ...own].map((target) => contender.write(target, `sk-${randomBytes(24).toString('hex')}`)),
      );
      client.on('response', (_status, _bytes, latencyMs) => latenciesMs.push(latencyMs));
      startedAt = performance.now();
    },
  });
  const endedAt = performance.now();

  if (result.non2xx + result.errors > 0) {
    throw new Error(
      `${result.errors} connections failed, and the statuses were ${JSON.stringify(result.statusCodeStats)}.`,
    );
  }
  const after = await contender.stored?.();
  if (before !== undefined && after !== undefined && after - before < result['2xx']) {
    throw new Error(`${result['2xx']} writes were acknowledged, and ${after - before} stored.`);
  }
  const perSecond = (latenciesMs.length * 1000) / (endedAt - startedAt);
  return { perSecond, medianMs: median(latenciesMs), p99Ms: quantile(latenciesMs, 0.99), endedAt };
}
