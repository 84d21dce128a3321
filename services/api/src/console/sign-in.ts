import { consoleLinkSchema } from '@outfall/contract';
import { Refusal } from '@outfall/domain';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { bearerOf } from '../access/bearer.ts';
import { hashToken, hashTokenText } from '../access/token-hashes.ts';
import type { Api } from '../context.ts';
import { Call } from '../http/call.ts';
import { SMALL_BODY_BYTES } from '../http/json-body.ts';
import type { LimitRate } from '../http/rate-limit.ts';
import { route } from '../http/route.ts';
import { cookieOf, csrfOf, setCookie } from './session-cookie.ts';
import { LINK_SECONDS, SESSION_SECONDS } from './sessions.ts';

const signInBody = z.union([z.strictObject({ token: z.string() }), z.strictObject({ link: z.string() })], {
  error: 'must hold either "token" or "link"',
});
type SignIn = z.infer<typeof signInBody>;

export const consoleLinkRoute = route({
  operation: 'console.link',
  summary: 'Make a link that signs one browser in to the console, as this token',
  method: 'POST',
  on: ['caller'],
  path: '/console-links',
  role: 'viewer',
  status: 201,
  answer: consoleLinkSchema,
  async handle({ api, request, caller }) {
    // It takes the token itself, or a session could renew itself for ever.
    const code = await api.sessions.issueLink(hashToken(bearerOf(request)), caller);
    // A browser never sends the fragment, so the code reaches no proxy's log.
    return { path: `/console/#link=${code}`, expiresInSeconds: LINK_SECONDS };
  },
});

export function serveSignIn(app: FastifyInstance, api: Api, limitRate: LimitRate): void {
  const bodyLimit = SMALL_BODY_BYTES;

  app.post(
    '/console/session',
    { bodyLimit, schema: { hide: true, body: signInBody } },
    async (request, reply) => {
      const csrf = csrfOf(request);
      const tokenHash = await tokenHashOf(api, request.body as SignIn);
      const caller = await api.authenticator.authenticateHash(tokenHash);
      request.call = new Call(api, reply, caller, caller.scope);
      await limitRate(request, reply);
      setCookie(api, reply, await api.sessions.begin(tokenHash, csrf, caller), SESSION_SECONDS);
      return {};
    },
  );

  app.delete('/console/session', { bodyLimit, schema: { hide: true } }, async (request, reply) => {
    await api.sessions.end(cookieOf(api, request), csrfOf(request));
    setCookie(api, reply, '', 0);
    return {};
  });
}

async function tokenHashOf({ sessions }: Api, body: SignIn): Promise<string> {
  if ('token' in body) return hashTokenText(body.token.trim());
  const tokenHash = await sessions.redeemLink(body.link);
  if (tokenHash) return tokenHash;
  throw new Refusal(
    'unauthenticated',
    'This link was used already, or has expired. Run "outfall console" for a new one.',
  );
}
