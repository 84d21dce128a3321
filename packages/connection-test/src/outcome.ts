import type { Protocol, Signal } from '@outfall/domain';

export const OUTCOMES = [
  'accepted',
  'wrong_credential',
  'wrong_path',
  'wrong_protocol',
  'redirect',
  'web_page',
  'rejected',
  'tls_failure',
  'dns_failure',
  'refused',
  'timed_out',
  'address_not_allowed',
] as const;

export type Outcome = (typeof OUTCOMES)[number];

export interface Verdict {
  readonly outcome: Outcome;
  /** Outfall's own words and a status number. A server can echo a credential in any encoding, so it is never quoted. */
  readonly message: string;
}

export interface SignalResult extends Verdict {
  readonly signal: Signal;
  readonly protocol: Protocol;
  readonly target: string;
  readonly durationMs: number;
}
