import type { ChangeEvent } from '@outfall/domain';
import { shortType } from './events.ts';
import { count } from './lists.ts';
import { saveOf } from './saves.ts';

export function authorOf({ actor, data: { owner } }: ChangeEvent): string {
  return owner && owner !== actor ? `${actor} (${owner})` : actor;
}

/** With `brief`, a save of backends names them and not their keys. */
export function changeOf(event: ChangeEvent, brief = false): string {
  const { type, subject, data } = event;
  switch (type) {
    case 'outfall.secrets.changed.v1':
      return saveOf(event, brief);
    case 'outfall.organization.created.v1':
      return `created ${subject} on the ${data.plan} plan`;
    case 'outfall.plan.changed.v1':
      return `moved ${subject} to the ${data.plan} plan`;
    case 'outfall.restart.requested.v1':
      return `asked ${subject} to restart`;
    case 'outfall.rollout.requested.v1':
      return `started a rollout in ${subject}`;
    case 'outfall.project.updated.v1': {
      const { endpoint = 'not set', protocol = 'not set' } = data.project;
      return `applied the project file to ${subject}: endpoint ${endpoint}, protocol ${protocol}`;
    }
    case 'outfall.token.created.v1':
      return `created the ${data.token.role} token "${data.token.name}" for ${subject}`;
    case 'outfall.token.revoked.v1':
      return `revoked the token "${data.token.name}" of ${subject}`;
    case 'outfall.webhook.added.v1':
      return `added the webhook ${data.webhook.id} from ${subject} to ${data.webhook.origin}`;
    case 'outfall.webhook.replayed.v1':
      return `set the webhook ${data.webhook.id} of ${subject} to go on after ${data.after}`;
    case 'outfall.webhook.removed.v1':
      return `removed the webhook ${data.webhook.id} from ${subject} to ${data.webhook.origin}`;
    case 'outfall.access.denied.v1':
      return `was denied ${data.operation} on ${data.target}`;
    case 'outfall.rollout.paused.v1':
      return `paused rollout ${data.rollout} in ${subject}`;
    case 'outfall.rollout.resumed.v1':
      return `resumed rollout ${data.rollout} in ${subject}${data.excused > 0 ? `, despite ${count(data.excused, 'failure')}` : ''}`;
    case 'outfall.secrets.erased.v1':
      return `erased the old values of ${data.key} in ${subject}`;
    case 'outfall.key.rotated.v1':
      return `wrapped ${count(data.rewrapped, 'data key')} under the master key ${data.masterKeyId}`;
    case 'outfall.log.recovered.v1':
      return `began epoch ${event.epoch} after ${data.automatic ? 'a failover or restore of Postgres' : 'a restore'}, with the log at position ${data.after}`;
    case 'outfall.organization.deleted.v1':
    case 'outfall.database.created.v1':
    case 'outfall.database.started.v1':
    case 'outfall.database.stopped.v1':
    case 'outfall.database.deleted.v1':
    case 'outfall.service.created.v1':
    case 'outfall.service.started.v1':
    case 'outfall.service.stopped.v1':
    case 'outfall.service.deleted.v1':
      return `${shortType(event).split('.').at(-1)} ${subject}`;
    default:
      // A type without a sentence does not compile, so this one is from a newer server.
      return `recorded ${shortType({ type: type satisfies never })} for ${subject}`;
  }
}
