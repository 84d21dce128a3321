import { randomBytes } from 'node:crypto';
import { type Keyring, seal, unseal } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { Capacity } from '../http/capacity.ts';

export const SESSION_SECONDS = 12 * 3600;
export const LINK_SECONDS = 120;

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
  async begin(tokenHash: string, csrf: string): Promise<string> {
    const cookie = newSecret();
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
    const row = await this.#lookups.during(() => query.executeTakeFirst());
    return row && this.#open(secret, row.sealed);
  }

  async end(cookie: string, csrf: string): Promise<void> {
    await this.#take(sessionSecret(cookie, csrf));
  }

  async issueLink(tokenHash: string): Promise<string> {
    const code = newSecret();
    await this.#store(`link\n${code}`, tokenHash, LINK_SECONDS);
    return code;
  }

  /** Answers with the token's hash, to one caller only. */
  redeemLink(code: string): Promise<string | undefined> {
    return this.#take(`link\n${code}`);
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

  async #take(secret: string): Promise<string | undefined> {
    const query = this.#db
      .deleteFrom('sessions')
      .where('id', '=', this.#idOf(secret))
      .where('expires_at', '>', NOW)
      .returning('sealed');
    const row = await this.#lookups.during(() => query.executeTakeFirst());
    return row && this.#open(secret, row.sealed);
  }

  #idOf(secret: string): string {
    return this.#keyring.digest('session id', secret).toString('base64');
  }

  #open(secret: string, sealed: Buffer): string {
    return unseal(this.#keyring.digest('session key', secret), sealed, '').toString();
  }
}

function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

function sessionSecret(cookie: string, csrf: string): string {
  return `session\n${csrf}\n${cookie}`;
}
