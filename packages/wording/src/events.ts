import type { Action, ChangeEvent, EffectEvent, Event, Stage } from '@outfall/domain';
import { backendOfKey } from '@outfall/domain/browser';
import { count, listOf } from './lists.ts';

type Saved = Extract<ChangeEvent, { type: 'outfall.secrets.changed.v1' }>;

const ATTEMPTS: Readonly<Record<Action, Readonly<Record<Stage, string>>>> = {
  start: {
    sent: 'was told to start',
    completed: 'started',
    failed: 'failed to start',
    deferred: 'has yet to start',
  },
  restart: {
    sent: 'was told to restart',
    completed: 'restarted',
    failed: 'failed to restart',
    deferred: 'has yet to restart',
  },
  rollback: {
    sent: 'was told to go back',
    completed: 'went back',
    failed: 'failed to go back',
    deferred: 'has yet to go back',
  },
  stop: {
    sent: 'was told to stop',
    completed: 'stopped',
    failed: 'failed to stop',
    deferred: 'has yet to stop',
  },
  removal: {
    sent: 'is being removed',
    completed: 'was removed',
    failed: 'could not be removed',
    deferred: 'has yet to be removed',
  },
};

export function shortRevision(revision: string | null | undefined): string {
  return revision?.slice(0, 12) ?? '-';
}

export function authorOf({ actor, data: { owner } }: ChangeEvent): string {
  return owner && owner !== actor ? `${actor} (${owner})` : actor;
}

export function hasCauses(event: Event): event is EffectEvent {
  return 'causes' in event.data;
}

export function shortType({ type }: { readonly type: string }): string {
  return type.replace(/^outfall\.|\.v\d+$/g, '');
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

function saveOf(
  { subject, data: { set, unset, apply, previous = {}, reverts, restores } }: Saved,
  brief: boolean,
): string {
  const keys = [...set.map(({ key }) => key), ...unset];
  const backends = [...new Set(keys.flatMap((key) => backendOfKey(key) ?? []))];
  const edits = [
    set.length > 0
      ? `set ${listOf(set.map((one) => assignmentOf(one) + formerly(one.key, previous[one.key], one.setting)))}`
      : [],
    unset.length > 0 ? `unset ${listOf(unset.map((key) => key + formerly(key, previous[key])))}` : [],
  ].flat();
  const what =
    backends.length > 0 ? `the backend${backends.length > 1 ? 's' : ''} ${listOf(backends)}` : 'secrets';
  const origin = [
    reverts === undefined ? '' : ` by reverting ${reverts}`,
    restores === undefined ? '' : ` by restoring position ${restores}`,
  ].join('');
  const lead = `changed ${what} of ${subject}${origin}${apply === 'manual' ? ', without a restart' : ''}`;
  return brief && keys.every(backendOfKey) ? lead : `${lead}: ${edits.join('; ')}`;
}

/** The setting of headers or PEM text only describes the value, and must not read as if it were the value. */
export function isOutlined(key: string): boolean {
  return /_(HEADERS|CERTIFICATE|CLIENT_KEY)(__|$)/.test(key);
}

function assignmentOf({ key, setting }: Saved['data']['set'][number]): string {
  if (setting === '') return `${key} to nothing`;
  return setting === undefined || isOutlined(key) ? key : `${key}=${setting}`;
}

function formerly(key: string, before: string | undefined, after?: string): string {
  if (before === undefined || before === after || (before !== '' && isOutlined(key))) return '';
  return ` (was ${before || 'empty'})`;
}

export function effectOf(event: EffectEvent): string {
  const { type, data } = event;
  switch (type) {
    case 'outfall.backends.resolved.v1': {
      const names = data.backends.map(({ name, active }) => (active ? name : `${name} (inactive)`));
      return `has the backend${names.length > 1 ? 's' : ''} ${listOf(names, Infinity)}${data.release ? '' : ' for its next start'}`;
    }
    case 'outfall.config.published.v1':
      return `got revision ${shortRevision(data.revision)}`;
    case 'outfall.workload.withdrawn.v1':
      return `is to be ${data.state}`;
    case 'outfall.rollout.halted.v1':
      return `halted rollout ${data.rollout}`;
    default: {
      // Any other type must get a case above before this compiles.
      const attempt: `outfall.${Action}.${Stage}.v1` = type;
      const [action, stage] = shortType({ type: attempt }).split('.') as [Action, Stage];
      const revision = 'revision' in data ? ` on revision ${shortRevision(data.revision)}` : '';
      return (ATTEMPTS[action]?.[stage] ?? `had ${action} ${stage}`) + revision;
    }
  }
}
