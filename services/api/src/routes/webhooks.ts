import { randomBytes } from 'node:crypto';
import {
  acceptedSchema,
  addWebhookBody,
  pageOf,
  pageQuery,
  reasonBody,
  replayWebhookBody,
  webhookAddedSchema,
  webhookSchema,
} from '@outfall/contract';
import {
  addWebhook,
  commandStream,
  formatUri,
  notFound,
  Refusal,
  readWebhookDestination,
  removeWebhook,
  replayWebhook,
  Secret,
  scopeOfWebhook,
  webhooksWithin,
} from '@outfall/domain';
import { readHead } from '@outfall/event-store';
import { encryptWebhookSecrets } from '@outfall/keyring';
import { streamsWithWebhooks, withDeliveryState } from '@outfall/projections';
import type { Call } from '../http/call.ts';
import { pageBy } from '../http/paging.ts';
import { FLEET_AND_SCOPES, type Route, route, SCOPES } from '../http/route.ts';
import { newId } from '../new-id.ts';
import { statesWithin } from '../states-within.ts';

const SECRET_BYTES = 32;

const routes = [
  route({
    operation: 'webhooks.add',
    summary: "Post the scope's events to a URL, signed and in order",
    method: 'POST',
    on: FLEET_AND_SCOPES,
    path: '/webhooks',
    role: 'admin',
    body: addWebhookBody,
    status: 201,
    answer: webhookAddedSchema,
    async handle(call) {
      const { api, address, body } = call;
      const { filters, after } = body;
      const { url, origin, internal } = readWebhookDestination(body.url, call.author);
      await checkPosition(call, after);
      const id = newId();
      const secret = new Secret(`whsec_${randomBytes(SECRET_BYTES).toString('base64')}`);

      return call.submit(async (state) => {
        const change = addWebhook(state, address, { id, origin, filters, internal }, after);
        const owned = { id, organizationId: state.organization?.id };
        const values = await encryptWebhookSecrets(api.keyring, owned, { url, secret });
        if (!values) throw notFound(address);
        return {
          change,
          values,
          answer: { id, scope: change.subject, origin, filters, secret: secret.reveal() },
          answerErasedWith: id,
        };
      });
    },
  }),

  route({
    operation: 'webhooks.list',
    summary: 'List the webhooks within a scope, and whether their receivers keep up',
    method: 'GET',
    on: FLEET_AND_SCOPES,
    path: '/webhooks',
    role: 'viewer',
    query: pageQuery,
    answer: pageOf(webhookSchema),
    async handle(call) {
      const webhooks = (await statesWithin(call, call.address, streamsWithWebhooks)).flatMap((state) =>
        webhooksWithin(state, call.address).map((webhook) => {
          const { id, origin, filters } = webhook;
          return { id, scope: formatUri(scopeOfWebhook(state, webhook)), origin, filters };
        }),
      );
      const { items, next } = pageBy(webhooks, ({ id }) => id, call.query);
      return { items: await withDeliveryState(call.api.db, items), next };
    },
  }),

  route({
    operation: 'webhooks.remove',
    summary: 'Remove a webhook, and erase its URL and its secret',
    method: 'DELETE',
    on: FLEET_AND_SCOPES,
    path: '/webhooks/:id',
    role: 'admin',
    body: reasonBody,
    answer: acceptedSchema,
    async handle(call) {
      const { id, stream } = await locate(call);
      return call.submitTo(stream, (state) => ({
        change: removeWebhook(state, call.address, id),
        erasures: [{ scopeId: id }],
        answer: {},
      }));
    },
  }),

  route({
    operation: 'webhooks.replay',
    summary: 'Send again from a position, or skip ahead to it',
    method: 'POST',
    on: FLEET_AND_SCOPES,
    path: '/webhooks/:id/replay',
    role: 'admin',
    body: replayWebhookBody,
    answer: acceptedSchema,
    async handle(call) {
      const { after } = call.body;
      const { id, stream } = await locate(call);
      await checkPosition(call, after);
      return call.submitTo(stream, (state) => ({
        change: replayWebhook(state, call.address, id, after),
        answer: {},
      }));
    },
  }),
];

/** The fleet has no admins, so its writes are declared with the role that they really take. */
export const webhookRoutes = routes.flatMap((shared): Route[] => {
  if (shared.role === 'viewer') return [shared];
  const operation = `fleet.${shared.operation}`;
  return [
    { ...shared, on: ['fleet'], role: 'operator', operation },
    { ...shared, on: SCOPES },
  ];
});

/** An unknown id leads to the fleet's stream, or the scope's own, where the command is refused. */
async function locate(call: Call): Promise<{ id: string; stream: string }> {
  const id = call.param('id').toLowerCase();
  const states = await statesWithin(call, call.address, streamsWithWebhooks);
  const holder =
    call.address.organization === undefined ? states.find(({ webhooks }) => webhooks.has(id)) : states[0];
  return { id, stream: commandStream(holder?.organization?.id) };
}

/** A webhook that waited for a position still to come would skip events in silence. */
async function checkPosition({ api }: Call, after = 0): Promise<void> {
  if (after > (await readHead(api.db)).position) {
    throw new Refusal('invalid', `The log has not reached position ${after}. Take one from the history.`);
  }
}
