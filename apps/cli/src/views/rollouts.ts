import type { RolloutView } from '@outfall/client';
import { STANDINGS, type Standing } from '@outfall/domain';
import { listOf, shortType } from '@outfall/wording';
import type { Columns } from '../terminal/table.ts';
import { paint, type Style } from '../terminal/text.ts';
import { toTheSecond } from './history.ts';

const STYLES: Readonly<Record<RolloutView['state'], Style>> = {
  running: 'cyan',
  paused: 'yellow',
  halted: 'red',
  failed: 'red',
  completed: 'green',
};
const ALWAYS_SHOWN: readonly Standing[] = ['done', 'restarting', 'queued'];

export const ROLLOUT_COLUMNS: Columns<RolloutView> = {
  ID: ({ id }) => `${id}`,
  SCOPE: ({ uri }) => uri,
  STATE: ({ state }) => paint(STYLES[state], state),
  WORKLOADS: (rollout) => tallyOf([rollout]),
  BEGAN: ({ time }) => toTheSecond(time),
  BY: ({ actor, command }) => `${actor}, with ${shortType({ type: command })}`,
};

export function progressOf(rollouts: readonly RolloutView[]): [words: string, done: number, total: number] {
  const total = sum(rollouts, STANDINGS);
  const ids = rollouts.map(({ id }) => id);
  return [
    `Rollout${ids.length > 1 ? 's' : ''} ${listOf(ids, 3)}: ${tallyOf(rollouts)}`,
    total - sum(rollouts, ['restarting', 'queued']),
    total,
  ];
}

function tallyOf(rollouts: readonly RolloutView[]): string {
  const shown = STANDINGS.filter(
    (standing) => ALWAYS_SHOWN.includes(standing) || sum(rollouts, [standing]) > 0,
  );
  return shown.map((standing) => `${sum(rollouts, [standing])} ${standing}`).join(', ');
}

function sum(rollouts: readonly RolloutView[], standings: readonly Standing[]): number {
  return rollouts
    .flatMap((rollout) => standings.map((standing) => rollout[standing]))
    .reduce((a, b) => a + b, 0);
}
