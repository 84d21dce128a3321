import {
  acceptedSchema,
  pageOf,
  type RolloutView,
  reasonBody,
  rolloutSchema,
  rolloutsQuery,
} from '@outfall/contract';
import {
  type ChangeEvent,
  commandStream,
  FLEET_STREAM,
  FLEET_URI,
  formatUri,
  parseUri,
  pauseRollout,
  Refusal,
  requestRollout,
  resumeRollout,
  stateOf,
} from '@outfall/domain';
import { readEvents } from '@outfall/event-store';
import { foldRolloutControls, lockAdmission, type RolloutRecord, readRollouts } from '@outfall/projections';
import type { Call } from '../http/call.ts';
import { newestFirst } from '../http/paging.ts';
import { route, SCOPES } from '../http/route.ts';
import { scopeIdsOf } from '../scope-ids.ts';

const ORGANIZATIONS_AT_ONCE = 500;

const CONTROLS = [
  ['pause', pauseRollout, 'Admit no more of its workloads. Those that are restarting finish'],
  ['resume', resumeRollout, 'Go on after a pause, or after a failure has halted it'],
] as const;

const starting = { method: 'POST', path: '/rollouts', body: reasonBody, answer: acceptedSchema } as const;

export const rolloutRoutes = [
  route({
    ...starting,
    operation: 'rollout.start',
    summary: 'Restart every workload in the scope that is pending',
    on: SCOPES,
    role: 'admin',
    handle: (call) => call.record((state) => requestRollout(state, call.address)),
  }),

  route({
    ...starting,
    operation: 'fleet.rollout.start',
    summary: 'Restart the whole fleet where an upgrade calls for it. Manual saves go on waiting',
    on: ['fleet'],
    role: 'operator',
    async handle(call) {
      const change = { type: 'outfall.rollout.requested.v1', subject: FLEET_URI, data: {} } as const;
      const begun = await call.submitTo(FLEET_STREAM, () => ({ change, answer: {} }));
      await joinEveryOrganization(call, begun.position);
      return begun;
    },
  }),

  route({
    operation: 'rollout.list',
    summary: 'List rollouts, newest first',
    method: 'GET',
    on: ['caller', 'organization', 'database'],
    path: '/rollouts',
    role: 'viewer',
    query: rolloutsQuery,
    answer: pageOf(rolloutSchema),
    async handle(call) {
      const { cursor: before, limit, unfinished } = call.query;
      const found = await readRollouts(call.api.db, await scopeIdsOf(call), {
        before,
        unfinished,
        limit: limit + 1,
      });
      return newestFirst(found.map(viewOf), ({ id }) => id, limit);
    },
  }),

  route({
    operation: 'rollout.get',
    summary: "Read a rollout's progress",
    method: 'GET',
    on: ['caller'],
    path: '/rollouts/:id',
    role: 'viewer',
    answer: rolloutSchema,
    handle: async (call) => viewOf(await findRollout(call)),
  }),

  ...CONTROLS.map(([verb, decide, summary]) =>
    route({
      operation: `rollout.${verb}`,
      summary,
      method: 'POST',
      on: ['caller'],
      path: `/rollouts/:id/${verb}`,
      role: 'admin',
      body: reasonBody,
      answer: acceptedSchema,
      async handle(call) {
        const rollout = await findRollout(call);
        const { organization, database } = parseUri(rollout.subject);
        const databaseId = database === undefined ? undefined : (rollout.scopeId ?? undefined);
        const origin = { subject: formatUri({ organization, database }), databaseId };
        const accepted = await call.submitTo(rollout.stream, () => ({
          change: decide(rollout, origin),
          answer: {},
        }));
        // The projector would get to it too, but a pause must hold by the time that it is acknowledged.
        await call.api.db.transaction().execute(async (trx) => {
          await lockAdmission(trx);
          const events = await readEvents(trx.selectFrom('events').where('position', '=', accepted.position));
          await foldRolloutControls(trx, events as ChangeEvent[]);
        });
        return accepted;
      },
    }),
  ),
];

/** Each organization's stream gets a command of its own, and all name the same rollout, which has one canary. */
async function joinEveryOrganization(call: Call, rollout: number): Promise<void> {
  call.idempotency = undefined;
  for (let after: string | undefined = ''; after !== undefined;) {
    const claims = await call.api.directory.page(after, ORGANIZATIONS_AT_ONCE);
    await Promise.all(
      claims.map(({ name, organization_id }) =>
        call.submitTo(commandStream(organization_id), (state) => ({
          change: state.organization && requestRollout(state, { organization: name }, rollout),
          answer: {},
        })),
      ),
    );
    after = claims[ORGANIZATIONS_AT_ONCE - 1]?.name;
  }
}

async function findRollout(call: Call): Promise<RolloutRecord> {
  const asked = { ids: [call.position('id')], limit: 1 };
  const [rollout] = await readRollouts(call.api.db, await scopeIdsOf(call), asked);
  if (rollout) return rollout;
  throw new Refusal(
    'not_found',
    'No rollout has that id, or this token cannot see it. One appears once its first revision is published.',
  );
}

function viewOf(rollout: RolloutRecord): RolloutView {
  const { id, subject: uri, command, actor, time } = rollout;
  const { queued, restarting, done, unchanged, deferred, failed, superseded } = rollout;
  const tally = { queued, restarting, done, unchanged, deferred, failed, superseded };
  return { id, uri, command, actor, time: time.toISOString(), state: stateOf(rollout), ...tally };
}
