import type { Authorship, DestinationView, Event, EventDetail, Where, Why } from '@outfall/client';
import { listOf, shortRevision } from '@outfall/wording';
import { align, type Columns, table } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';
import { historyLines, sentenceOf, toTheSecond } from './history.ts';

const AUTHOR_COLUMNS: Columns<{ setBy?: Authorship }> = {
  'SET BY': ({ setBy }) => setBy?.actor ?? '-',
  POSITION: ({ setBy }) => `${setBy?.position ?? '-'}`,
  TIME: ({ setBy }) => (setBy ? toTheSecond(setBy.time) : '-'),
  REASON: ({ setBy }) => setBy?.reason ?? '',
};

export const DESTINATION_COLUMNS: Columns<DestinationView> = {
  HOST: ({ host }) => host,
  BACKEND: ({ backend }) => backend,
  WORKLOAD: ({ workload }) => workload,
  SIGNALS: ({ signals }) => signals.join(','),
  FROM: ({ from }) => (from ? toTheSecond(from) : 'earlier'),
  TO: ({ to }) => (to ? toTheSecond(to) : 'now'),
  'SET BY': ({ setBy }) => (setBy ? `${setBy.actor} (position ${setBy.position})` : '-'),
  NOTE: ({ confirmed }) => (confirmed ? '' : paint('yellow', 'unconfirmed: its pods never became ready')),
};

export function eventLines({ event, causes, laterCauses, effects, moreEffects }: EventDetail): Text[] {
  return [
    sentenceOf(event),
    '',
    ...align([
      ['Position', `${event.position}`],
      ['Type', event.type],
      ['Time', event.time],
      ['Actor', event.actor],
      ...('requestId' in event.data ? [['Request', event.data.requestId]] : []),
      ['Hash', event.hash],
    ]),
    ...section('Causes', causes),
    ...laterLines(laterCauses),
    ...section(moreEffects ? `Effects: the first ${effects.length}` : 'Effects', effects),
  ];
}

export function whyLines({ uri, revision, causes, laterCauses, keys, failure }: Why): Text[] {
  const columns: Columns<Why['keys'][number]> = {
    KEY: ({ key }) => key,
    SCOPE: ({ scope }) => scope,
    ...AUTHOR_COLUMNS,
  };
  const keyLines = keys.length > 0 ? table(keys, columns) : ['It runs with no keys.'];
  return [
    revision ? `${uri} runs revision ${shortRevision(revision)}.` : `${uri} does not run.`,
    ...(failure ? [paint('red', `Its last start or restart failed: ${failure}`)] : []),
    ...section('Because of', causes),
    ...laterLines(laterCauses),
    ...(revision ? ['', ...keyLines] : []),
  ];
}

export function whereLines(scope: string, { key, setIn, stale }: Where): Text[] {
  const columns: Columns<Where['setIn'][number]> = {
    SCOPE: ({ uri, overridesOrg }) => (overridesOrg ? `${uri} (overrides)` : uri),
    ...AUTHOR_COLUMNS,
  };
  return [
    ...(setIn.length > 0
      ? table(setIn, columns)
      : [`${key} is not set in ${scope}. Keys are case-sensitive.`]),
    '',
    stale.length > 0
      ? paint('yellow', `An old value still runs, or is about to, in ${listOf(stale, Infinity)}.`)
      : 'No workload runs an old value.',
  ];
}

function laterLines(causes: readonly Authorship[]): Text[] {
  if (causes.length === 0) return [];
  return [
    '',
    paint('bold', 'Later causes, which "outfall show POSITION" prints in full'),
    ...align(
      causes.map(({ position, time, actor, reason = '' }) => [
        paint('cyan', `${position}`),
        paint('dim', toTheSecond(time)),
        actor,
        reason,
      ]),
    ),
  ];
}

function section(heading: string, events: readonly Event[]): Text[] {
  return events.length > 0 ? ['', paint('bold', heading), ...historyLines(events)] : [];
}
