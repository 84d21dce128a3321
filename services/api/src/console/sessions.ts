import { randomBytes, timingSafeEqual } from 'node:crypto';
import { type Caller, OPERATOR } from '@outfall/domain';
import { type Keyring, seal, unseal } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { Capacity } from '../http/capacity.ts';

export const SESSION_SECONDS = 12 * 3600;
export const LINK_SECONDS = 120;

const SECRET_BYTES = 32;
const MARK_BYTES = 16;
const NOW = sql<Date>`now()`;

/**
 * Secrets that stand in for a token. They live in Postgres, so every replica knows them. A row holds the token's
 * hash, sealed under the secret: the table alone tells nothing, and the token is checked again on every request.
 */
export class Sessions {
  /** Cookies are shared by all ports of a host, so each installation names its own. */
  readonly cookieName: string;
  readonly #db: Db;
  readonly #keyring: Keyring;
  /** Anyone can cause one. */
  readonly #lookups = new Capacity('look-ups of sessions', 250);

  constructor(db: Db, keyring: Keyring) {
    this.#db = db;
    this.#keyring = keyring;
    this.cookieName = `outfall_${keyring.digest('cookie', '').toString('hex', 0, 4)}`;
  }

  /** Answers with the cookie's value, which opens the session only together with `csrf`. */
  async begin(tokenHash: string, csrf: string, caller: Caller): Promise<string> {
    const cookie = this.#newSecret(caller);
    await this.#store(sessionSecret(cookie, csrf), tokenHash, SESSION_SECONDS);
    return cookie;
  }

  async tokenHashOf(cookie: string, csrf: string): Promise<string | undefined> {
    const secret = sessionSecret(cookie, csrf);
    const query = this.#db
      .selectFrom('sessions')
      .select('sealed')
      .where('id', '=', this.#idOf(secret))
      .where('expires_at', '>', NOW);
    const row = await this.#lookups.during(() => query.executeTakeFirst(), this.#claimOf(cookie));
    return row && this.#open(secret, row.sealed);
  }

  async end(cookie: string, csrf: string): Promise<void> {
    await this.#take(sessionSecret(cookie, csrf), this.#claimOf(cookie));
  }

  async issueLink(tokenHash: string, caller: Caller): Promise<string> {
    const code = this.#newSecret(caller);
    await this.#store(`link\n${code}`, tokenHash, LINK_SECONDS);
    return code;
  }

  /** Answers with the token's hash, to one caller only. */
  redeemLink(code: string): Promise<string | undefined> {
    return this.#take(`link\n${code}`, this.#claimOf(code));
  }

  async expire(): Promise<void> {
    await this.#db.deleteFrom('sessions').where('expires_at', '<=', NOW).execute();
  }

  async #store(secret: string, tokenHash: string, seconds: number): Promise<void> {
    await this.#db
      .insertInto('sessions')
      .values({
        id: this.#idOf(secret),
        sealed: seal(this.#keyring.digest('session key', secret), Buffer.from(tokenHash), ''),
        expires_at: sql<Date>`now() + ${seconds}::integer * interval '1 second'`,
      })
      .execute();
  }

  async #take(secret: string, claim: Caller | undefined): Promise<string | undefined> {
    const query = this.#db
      .deleteFrom('sessions')
      .where('id', '=', this.#idOf(secret))
      .where('expires_at', '>', NOW)
      .returning('sealed');
    const row = await this.#lookups.during(() => query.executeTakeFirst(), claim);
    return row && this.#open(secret, row.sealed);
  }

  /** An operator's ends in a mark that any replica can check without a look-up. */
  #newSecret({ role }: Caller): string {
    const bytes = randomBytes(SECRET_BYTES);
    if (role === 'operator') this.#markOf(bytes).copy(bytes, SECRET_BYTES - MARK_BYTES);
    return bytes.toString('base64url');
  }

  /** The mark opens nothing. It only gets an operator's place in `#lookups`. */
  #claimOf(text: string): Caller | undefined {
    const bytes = Buffer.from(text, 'base64url');
    if (bytes.length !== SECRET_BYTES) return undefined;
    return timingSafeEqual(bytes.subarray(-MARK_BYTES), this.#markOf(bytes)) ? OPERATOR : undefined;
  }

  #markOf(secret: Buffer): Buffer {
    const random = secret.toString('hex', 0, SECRET_BYTES - MARK_BYTES);
    return this.#keyring.digest('operator mark', random).subarray(0, MARK_BYTES);
  }

  #idOf(secret: string): string {
    return this.#keyring.digest('session id', secret).toString('base64');
  }

  #open(secret: string, sealed: Buffer): string {
    return unseal(this.#keyring.digest('session key', secret), sealed, '').toString();
  }
}

function sessionSecret(cookie: string, csrf: string): string {
  return `session\n${csrf}\n${cookie}`;
}
