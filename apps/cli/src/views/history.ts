import { backendOfKey, type ChangeEvent, type EffectEvent, type Event } from '@outfall/domain';
import { align } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';
import { listOf } from '../terminal/wording.ts';
import { shortRevision } from './workloads.ts';

type Saved = Extract<ChangeEvent, { type: 'outfall.secrets.changed.v1' }>;

const ATTEMPTS: Readonly<Record<string, readonly [sent: string, completed: string, failed: string]>> = {
  start: ['was told to start', 'started', 'failed to start'],
  restart: ['was told to restart', 'restarted', 'failed to restart'],
  rollback: ['was told to go back', 'went back', 'failed to go back'],
  stop: ['was told to stop', 'stopped', 'failed to stop'],
  removal: ['is being removed', 'was removed', 'could not be removed'],
};
const STAGES = ['sent', 'completed', 'failed'];

export function historyLines(events: readonly Event[]): Text[] {
  return align(
    events.map((event) => [
      paint('cyan', `${event.position}`),
      paint('dim', event.time.replace(/\.\d+/, '')),
      paint('dim', shortType(event)),
      sentenceOf(event),
    ]),
  );
}

export function sentenceOf(event: Event): Text {
  if (hasCauses(event)) {
    const error = 'error' in event.data ? paint('red', ` ${event.data.error}`) : '';
    return [`  ${event.subject} ${effectOf(event)}, because of ${listOf(event.data.causes)}.`, error];
  }
  const { owner, reason } = event.data;
  const who = owner && owner !== event.actor ? `${event.actor} (${owner})` : event.actor;
  return [paint('bold', who), ` ${changeOf(event)}.`, reason ? ` Reason: ${reason}` : ''];
}

function hasCauses(event: Event): event is EffectEvent {
  return 'causes' in event.data;
}

function shortType({ type }: Event): string {
  return type.replace(/^outfall\.|\.v\d+$/g, '');
}

function changeOf(event: ChangeEvent): string {
  const { type, subject, data } = event;
  switch (type) {
    case 'outfall.secrets.changed.v1':
      return saveOf(event);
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
    default:
      // The type ends in its own verb: created, started, stopped, deleted, or one from a newer server.
      return `${shortType(event).split('.').at(-1)} ${subject}`;
  }
}

function saveOf({ subject, data: { set, unset, apply } }: Saved): string {
  const backends = [
    ...new Set([...set.map(({ key }) => key), ...unset].flatMap((key) => backendOfKey(key) ?? [])),
  ];
  const edits = [
    set.length > 0 ? `set ${listOf(set.map(assignmentOf))}` : [],
    unset.length > 0 ? `unset ${listOf(unset)}` : [],
  ].flat();
  const what =
    backends.length > 0 ? `the backend${backends.length > 1 ? 's' : ''} ${listOf(backends)}` : 'secrets';
  return `changed ${what} of ${subject}${apply === 'manual' ? ', without a restart' : ''}: ${edits.join('; ')}`;
}

/** The setting of headers or PEM text only describes the value, and must not read as if it were the value. */
function assignmentOf({ key, setting }: Saved['data']['set'][number]): string {
  if (setting === '') return `${key} to nothing`;
  return setting === undefined || /_(HEADERS|CERTIFICATE|CLIENT_KEY)(__|$)/.test(key)
    ? key
    : `${key}=${setting}`;
}

function effectOf(event: EffectEvent): string {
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
    default: {
      const [action = '', stage = ''] = shortType(event).split('.');
      const revision = 'revision' in data ? ` on revision ${shortRevision(data.revision)}` : '';
      return (ATTEMPTS[action]?.[STAGES.indexOf(stage)] ?? `had ${action} ${stage}`) + revision;
    }
  }
}
