import type { Action, EffectEvent, Stage } from '@outfall/domain';
import { shortRevision, shortType } from './events.ts';
import { listOf } from './lists.ts';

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
