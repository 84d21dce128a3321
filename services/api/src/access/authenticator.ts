import { timingSafeEqual } from 'node:crypto';
import { type Caller, callerOf, isExpired, OPERATOR, type Secret, unauthenticated } from '@outfall/domain';
import type { Aggregates } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { LRUCache } from 'lru-cache';
import { Capacity } from '../http/capacity.ts';
import { findToken, hashToken, hashTokenText, looksLikeToken, type TokenRow } from './token-hashes.ts';

/** Half of the second within which a revoked token must stop working on every replica. */
const TRUSTED_MS = 500;

export class Authenticator {
  readonly #operatorHash: Buffer;
  readonly #callers: LRUCache<string, Caller>;
  readonly #waiting = new Capacity('requests that wait for their token to be checked', 2000);
  /** The hashes that were an operator's when last checked. They only get its place in an overload. */
  readonly #operators = new Set<string>();

  constructor(db: Db, aggregates: Aggregates, operatorToken: Secret) {
    this.#operatorHash = Buffer.from(hashTokenText(operatorToken.reveal()));
    // Anyone can cause a look-up. A token that was found once needs none, so a flood does not lock it out.
    const lookups = new Capacity('look-ups of new tokens', 250);
    const rows = new LRUCache<string, TokenRow>({
      max: 100_000,
      ignoreFetchAbort: true,
      fetchMethod: (hash) => lookups.during(() => findToken(db, 'hash', hash), this.#claimOf(hash)),
    });
    this.#callers = new LRUCache<string, Caller>({
      max: 10_000,
      ttl: TRUSTED_MS,
      ignoreFetchAbort: true,
      fetchMethod: async (hash) => {
        const row = await rows.fetch(hash);
        if (!row) return undefined;
        const { state } = await aggregates.load(db, row.stream);
        const token = state.tokens.get(row.token_id);
        if (token?.role === 'operator') this.#operators.add(hash);
        else this.#operators.delete(hash);
        if (!token) throw unauthenticated();
        return callerOf(state, token);
      },
    });
  }

  async authenticate(token: string): Promise<Caller> {
    return this.authenticateHash(hashToken(token), looksLikeToken(token));
  }

  /** A console session knows only its token's hash. */
  async authenticateHash(hash: string, mayBeStored = true): Promise<Caller> {
    if (timingSafeEqual(Buffer.from(hash), this.#operatorHash)) return OPERATOR;
    if (!mayBeStored) throw unauthenticated();
    const caller = this.#callers.get(hash) ?? (await this.#check(hash));
    if (!caller || isExpired(caller, new Date())) throw unauthenticated();
    return caller;
  }

  /** Makes a revocation hold on this replica at once. */
  forget(): void {
    this.#callers.clear();
  }

  #check(hash: string): Promise<Caller | undefined> {
    return this.#waiting.during(() => this.#callers.fetch(hash), this.#claimOf(hash));
  }

  #claimOf(hash: string): Caller | undefined {
    return this.#operators.has(hash) ? OPERATOR : undefined;
  }
}
