import { setTimeout as sleep } from 'node:timers/promises';
import { parseUri } from '@outfall/domain';
import type { Outcome, Sent, Write } from './write.ts';

/** Shorter than a freeze, so that a write is repeated elsewhere while its first try may still come to life. */
const PATIENCE_MS = 1500;
const RETRY_MS = 100;

export interface Way {
  readonly token: string;
  /** Where the next try goes. */
  url(): string;
  readonly giveUp: AbortSignal;
}

/** Plain `fetch` and not Outfall's client, since the record must hold every try and not only the last. */
export async function send(write: Write, { token, url, giveUp }: Way): Promise<Sent> {
  const { method, path, body } = requestFor(write);
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    ...(write.keyed && { 'idempotency-key': write.id }),
    ...(write.verb === 'save' && write.ifVersion !== undefined && { 'if-match': `"${write.ifVersion}"` }),
  };
  const request = { method, headers, body: JSON.stringify({ ...body, reason: write.id }) };

  for (const statuses: number[] = []; ; await sleep(RETRY_MS)) {
    const { status, outcome } = await tryOnce(url() + path, request).catch(() => NO_ANSWER);
    statuses.push(status);
    if (outcome.is !== 'unknown' || !write.keyed || giveUp.aborted) return { write, outcome, statuses };
  }
}

const NO_ANSWER = { status: 0, outcome: { is: 'unknown' } } as const;

async function tryOnce(url: string, request: RequestInit): Promise<{ status: number; outcome: Outcome }> {
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(PATIENCE_MS) });
  const { status } = response;
  const { position, recorded, version, code } = JSON.parse(await response.text());
  if (status < 300) return { status, outcome: { is: 'acknowledged', position, recorded, version } };
  return { status, outcome: status < 500 ? { is: 'refused', code } : { is: 'unknown' } };
}

function requestFor(write: Write): { method: string; path: string; body?: object } {
  const { organization, database, service } = parseUri(write.uri);
  const steps = ['orgs', organization, database && 'dbs', database, service && 'services', service].filter(
    Boolean,
  );
  const path = `/v1/${steps.join('/')}`;
  switch (write.verb) {
    case 'save':
      return {
        method: 'PATCH',
        path: `${path}/secrets`,
        body: { set: write.set, unset: write.unset, apply: write.apply },
      };
    case 'create':
      return { method: 'POST', path: `/v1/${steps.slice(0, -1).join('/')}`, body: { name: steps.at(-1) } };
    case 'delete':
      return { method: 'DELETE', path };
    default:
      return { method: 'POST', path: `${path}/${write.verb}` };
  }
}
