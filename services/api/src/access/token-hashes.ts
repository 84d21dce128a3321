import { hash, randomBytes } from 'node:crypto';
import type { Db } from '@outfall/migrations';

const TOKEN = /^ofl_[\w-]{43}$/;

export function looksLikeToken(text: string): boolean {
  return TOKEN.test(text);
}

/** A token is 256 random bits, so a plain hash cannot be guessed against. */
export function hashToken(text: string): string {
  return hash('sha256', text, 'base64');
}

/** For a token that came in no header. Node reads a header's bytes as Latin-1, and clients send text as UTF-8. */
export function hashTokenText(text: string): string {
  return hashToken(Buffer.from(text).toString('latin1'));
}

/** Stored before the token's event. Until that event is in `stream`, the token opens nothing. */
export async function issueToken(db: Db, id: string, stream: string): Promise<string> {
  const text = `ofl_${randomBytes(32).toString('base64url')}`;
  await db
    .insertInto('token_hashes')
    .values({ hash: hashToken(text), token_id: id, stream })
    .execute();
  return text;
}

export interface TokenRow {
  readonly token_id: string;
  readonly stream: string;
}

export function findToken(db: Db, by: 'hash' | 'token_id', value: string): Promise<TokenRow | undefined> {
  return db
    .selectFrom('token_hashes')
    .select(['token_id', 'stream'])
    .where(by, '=', value)
    .executeTakeFirst();
}

export async function streamsWithTokens(db: Db): Promise<string[]> {
  const rows = await db.selectFrom('token_hashes').select('stream').distinct().execute();
  return rows.map(({ stream }) => stream);
}
