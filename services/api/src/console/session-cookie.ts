import { type Caller, Refusal } from '@outfall/domain';
import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Api } from '../context.ts';

const CSRF_HEADER = 'outfall-csrf';
const RECHECK_MS = 2000;

/** Whatever its `Authorization`, which a proxy that guards the console may have added. */
export function isFromConsole({ headers }: FastifyRequest): boolean {
  return headers[CSRF_HEADER] !== undefined;
}

/**
 * The page makes this value up at sign-in and keeps it in its own origin's storage. Another site can neither read
 * it nor set the header, and a program on another port, to which the browser sends the cookie too, never sees it.
 */
export function csrfOf({ headers }: FastifyRequest): string {
  const csrf = String(headers[CSRF_HEADER] ?? '');
  if (/^[\w-]{32,128}$/.test(csrf) && (headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin')
    return csrf;
  throw new Refusal(
    'forbidden',
    "Only the console's own pages may use a session. Other programs send a token.",
  );
}

export function cookieOf({ sessions }: Api, { headers }: FastifyRequest): string {
  return parseCookie(headers.cookie ?? '')[sessions.cookieName] ?? '';
}

/** TLS usually ends at a proxy, so it is the page's origin that tells whether the cookie can be `Secure`. */
export function setCookie({ sessions }: Api, reply: FastifyReply, value: string, maxAge: number): void {
  const secure = reply.request.headers.origin?.startsWith('https:');
  const options = { httpOnly: true, sameSite: 'strict', path: '/', secure, maxAge } as const;
  reply.header('set-cookie', stringifySetCookie({ name: sessions.cookieName, value, ...options }));
}

export async function authenticateSession(api: Api, reply: FastifyReply): Promise<Caller> {
  const find = (): Promise<string | undefined> =>
    api.sessions.tokenHashOf(cookieOf(api, reply.request), csrf);
  const csrf = csrfOf(reply.request);
  const tokenHash = await find();
  if (!tokenHash) throw new Refusal('unauthenticated', 'The session has ended. Sign in again.');
  reply.header('cache-control', 'no-store');

  // An event stream would otherwise outlive a sign-out. An outage proves nothing, and is waited out.
  const recheck = setInterval(async () => {
    if (reply.raw.destroyed || reply.raw.writableEnded) clearInterval(recheck);
    else if (!(await find().catch(() => tokenHash))) reply.raw.destroy();
  }, RECHECK_MS).unref();
  return api.authenticator.authenticateHash(tokenHash);
}
