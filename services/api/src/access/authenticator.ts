import { timingSafeEqual } from 'node:crypto';
import { type Caller, callerOf, isExpired, OPERATOR, type Secret, unauthenticated } from '@outfall/domain';
import type { Aggregates } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { LRUCache } from 'lru-cache';
import { findToken, hashToken, looksLikeToken } from './token-hashes.ts';

/** Half of the second within which a revoked token must stop working on every replica. */
const TRUSTED_MS = 500;

export class Authenticator {
  readonly #operatorHash: Buffer;
  readonly #callers: LRUCache<string, Caller>;

  constructor(db: Db, aggregates: Aggregates, operatorToken: Secret) {
    // Node reads a header's bytes as Latin-1, and clients send other text as UTF-8.
    this.#operatorHash = Buffer.from(hashToken(Buffer.from(operatorToken.reveal()).toString('latin1')));
    this.#callers = new LRUCache<string, Caller>({
      max: 10_000,
      ttl: TRUSTED_MS,
      ignoreFetchAbort: true,
      async fetchMethod(hash) {
        const row = await findToken(db, 'hash', hash);
        if (!row) return undefined;
        const { state } = await aggregates.load(db, row.stream);
        const token = state.tokens.get(row.token_id);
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
    const caller = mayBeStored ? await this.#callers.fetch(hash) : undefined;
    if (!caller || isExpired(caller, new Date())) throw unauthenticated();
    return caller;
  }

  /** Makes a revocation hold on this replica at once. */
  forget(): void {
    this.#callers.clear();
  }
}
