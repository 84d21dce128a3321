import { z } from 'zod';
import { ROLES } from '../access/role.ts';
import { PLANS } from '../plan.ts';
import { addedWebhookSchema, namedWebhookSchema } from './webhook.ts';

export const projectSchema = z.object({
  endpoint: z.string().optional(),
  protocol: z.string().optional(),
  confined: z.literal(true).optional(),
});

const command = z.object({
  requestId: z.string(),
  reason: z.string().optional(),
  tokenId: z.string().optional().describe('Absent for the operator token of the server settings.'),
  owner: z.string().optional().describe("The token's owner."),
});
const inDatabase = { databaseId: z.string(), database: z.string() };
const inScope = { databaseId: z.string().optional(), database: z.string().optional() };
const onDatabase = command.extend(inDatabase);
const onService = onDatabase.extend({ service: z.string() });
const onRollout = command.extend({ rollout: z.int(), databaseId: z.string().optional() });
const onWorkload = onDatabase.extend({ service: z.string().optional() });

/** The data of each accepted command, by event type. */
export const CHANGE_SCHEMAS = {
  'outfall.organization.created.v1': command.extend({
    organizationId: z.string(),
    organization: z.string(),
    plan: z.enum(PLANS),
    namespace: z.string(),
  }),
  'outfall.organization.deleted.v1': command,
  'outfall.plan.changed.v1': command.extend({ plan: z.enum(PLANS) }),
  'outfall.database.created.v1': onDatabase.extend({ workloadId: z.string() }),
  'outfall.database.started.v1': onDatabase,
  'outfall.database.stopped.v1': onDatabase,
  'outfall.database.deleted.v1': onDatabase,
  'outfall.service.created.v1': onService.extend({ workloadId: z.string(), project: projectSchema }),
  'outfall.service.started.v1': onService,
  'outfall.service.stopped.v1': onService,
  'outfall.service.deleted.v1': onService,
  'outfall.restart.requested.v1': onWorkload,
  'outfall.project.updated.v1': onWorkload.extend({ project: projectSchema }),
  'outfall.rollout.requested.v1': command.extend({
    ...inScope,
    rollout: z.int().optional().describe("The fleet's rollout that this is a part of."),
  }),
  'outfall.rollout.paused.v1': onRollout,
  'outfall.rollout.resumed.v1': onRollout.extend({
    excused: z.int().describe('How many of its failures no longer halt it.'),
  }),
  'outfall.secrets.changed.v1': command.extend({
    ...inScope,
    set: z
      .array(
        z.object({
          key: z.string(),
          setting: z.string().optional().describe('Backend keys only: the part that is no credential.'),
          confined: z
            .literal(true)
            .optional()
            .describe(
              "Set by a token that is limited to one database, unless that changed only the path of a wider token's endpoint.",
            ),
          savedFor: z
            .array(z.string())
            .readonly()
            .optional()
            .describe("On a database's credential that a wider token saved: the origins that it went to."),
        }),
      )
      .describe("Each value is stored apart, under its scope, its key and this event's streamversion."),
    unset: z.array(z.string()),
    apply: z.enum(['auto', 'manual']),
    previous: z
      .record(z.string(), z.string())
      .optional()
      .describe("The scope's earlier settings of these backend keys."),
    reverts: z.int().optional().describe('The position of the save that this takes back.'),
    restores: z.int().optional().describe('The position that this brings the scope back to.'),
  }),
  'outfall.secrets.erased.v1': command.extend({
    ...inScope,
    key: z.string(),
    before: z.int().describe('The values that were set before this streamversion are gone.'),
  }),
  'outfall.key.rotated.v1': command.extend({ masterKeyId: z.string(), rewrapped: z.int() }),
  'outfall.log.recovered.v1': command.extend({
    after: z.int().describe('The last position that the log held. This event is the first of a new epoch.'),
    automatic: z.literal(true).optional().describe('A server found Postgres on a new timeline.'),
    lostCommands: z.int().optional().describe('How many Kafka holds and the log does not.'),
    workloadsAhead: z.int().optional().describe('How many follow an attempt that the log does not hold.'),
  }),
  'outfall.token.created.v1': command.extend({
    ...inScope,
    token: z.object({
      id: z.string(),
      name: z.string(),
      role: z.enum(ROLES),
      owner: z.string(),
      expiresAt: z.iso.datetime().optional(),
    }),
  }),
  'outfall.token.revoked.v1': command.extend({
    ...inScope,
    token: z.object({ id: z.string(), name: z.string() }),
  }),
  'outfall.webhook.added.v1': command.extend({
    ...inScope,
    webhook: addedWebhookSchema,
    after: z.int().optional().describe("It gets the events after this position, by default this event's."),
  }),
  'outfall.webhook.replayed.v1': command.extend({ ...inScope, webhook: namedWebhookSchema, after: z.int() }),
  'outfall.webhook.removed.v1': command.extend({ ...inScope, webhook: namedWebhookSchema }),
  'outfall.access.denied.v1': command.extend({
    ...inScope,
    operation: z.string(),
    target: z.string().describe('The URI as it was asked for, whether or not it exists.'),
  }),
};

export type ChangeType = keyof typeof CHANGE_SCHEMAS;

/** Who asked, and why. Every change carries it. */
export type Provenance = z.infer<typeof command>;

/** A change as it is decided, before its provenance is added. */
export type Change<Type extends ChangeType = ChangeType> = {
  [T in Type]: {
    readonly type: T;
    readonly subject: string;
    readonly data: Omit<z.infer<(typeof CHANGE_SCHEMAS)[T]>, keyof Provenance>;
  };
}[Type];
