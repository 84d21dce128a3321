import {
  acceptedSchema,
  callerSchema,
  createTokenBody,
  pageOf,
  reasonBody,
  type TokenView,
  tokenCreatedSchema,
  tokenSchema,
  tokensQuery,
} from '@outfall/contract';
import {
  type Address,
  commandStream,
  covers,
  createToken,
  formatUri,
  mint,
  parseUri,
  revokeToken,
  scopeOfToken,
  type Token,
  unknownToken,
} from '@outfall/domain';
import { findToken, issueToken, streamsWithTokens } from '../access/token-hashes.ts';
import { pageBy } from '../http/paging.ts';
import { route } from '../http/route.ts';
import { newId } from '../new-id.ts';
import { statesWithin } from '../states-within.ts';

export const tokenRoutes = [
  route({
    operation: 'token.create',
    summary: 'Create a token, with no more power, scope or life than the one that asks',
    method: 'POST',
    on: ['caller'],
    path: '/tokens',
    role: 'admin',
    body: createTokenBody,
    status: 201,
    answer: tokenCreatedSchema,
    async handle(call) {
      const { body, caller } = call;
      const scope = parseUri(body.scope);
      await call.authorize(body.role, scope);
      const expiresAt = body.expiresAt === undefined ? undefined : new Date(body.expiresAt);
      const token = mint(caller, newId(), { ...body, scope, expiresAt }, new Date());

      const { state } = await call.read(scope);
      // A scope that does not exist is refused before the hash is stored.
      createToken(state, scope, token);
      const stream = commandStream(state.organization?.id);
      const text = await issueToken(call.api.db, token.id, stream);
      return call.submitTo(stream, (now) => ({
        change: createToken(now, scope, token),
        answer: { ...viewOf(token, scope), token: text },
      }));
    },
  }),

  route({
    operation: 'token.list',
    summary: 'List the tokens within a scope, by default all that this token covers',
    method: 'GET',
    on: ['caller'],
    path: '/tokens',
    role: 'viewer',
    query: tokensQuery,
    answer: pageOf(tokenSchema),
    async handle(call) {
      const scope = call.query.scope === undefined ? call.address : parseUri(call.query.scope);
      await call.authorize('viewer', scope);
      const tokens = (await statesWithin(call, scope, streamsWithTokens)).flatMap((state) =>
        [...state.tokens.values()].flatMap((token) => {
          const own = scopeOfToken(state, token);
          return covers(scope, own) ? [viewOf(token, own)] : [];
        }),
      );
      return pageBy(tokens, ({ id }) => id, call.query);
    },
  }),

  route({
    operation: 'token.revoke',
    summary: 'Revoke a token',
    method: 'DELETE',
    on: ['caller'],
    path: '/tokens/:id',
    role: 'admin',
    body: reasonBody,
    answer: acceptedSchema,
    async handle(call) {
      const { api, caller } = call;
      const id = call.param('id').toLowerCase();
      const stream = /^[a-z0-9]+$/.test(id) ? (await findToken(api.db, 'token_id', id))?.stream : undefined;
      const within = caller.organizationId === undefined || stream === commandStream(caller.organizationId);
      try {
        if (stream === undefined || !within) throw unknownToken();
        return await call.submitTo(stream, (state) => ({
          change: revokeToken(state, caller, id),
          answer: {},
        }));
      } finally {
        api.authenticator.forget();
      }
    },
  }),

  route({
    operation: 'token.self',
    summary: 'Read what this token may do',
    method: 'GET',
    on: ['caller'],
    path: '/me',
    role: 'viewer',
    answer: callerSchema,
    handle: async ({ caller: { actor, role, scope, expiresAt } }) => ({
      actor,
      role,
      scope: formatUri(scope),
      expiresAt,
    }),
  }),
];

function viewOf({ id, name, role, owner, expiresAt }: Token, scope: Address): TokenView {
  return { id, name, role, scope: formatUri(scope), owner, expiresAt };
}
