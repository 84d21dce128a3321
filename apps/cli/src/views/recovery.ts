import type { ChangeEvent } from '@outfall/domain';
import { authorOf, changeOf, count, shortType } from '@outfall/wording';
import type { Survey } from '../recovery/survey.ts';

const MAX_LISTED = 20;

/** What these took away is back, which matters more than what other commands added. */
const TAKING_AWAY = /\.(erased|deleted|removed)$/;

export function surveyLines({ head, lostCommands, revocations, workloads }: Survey): string[] {
  return [
    head.position === 0
      ? 'The log is empty. If a backup was restored, this is not its database.'
      : `The log ends at position ${head.position}, written at ${head.time.toISOString()}.`,
    'Tokens revoked since then work again. Erased values, removed webhooks and deleted scopes are back.',
    ...(lostCommands
      ? lossLines(lostCommands, revocations)
      : ['Without Kafka nothing here can name them. Find them in an audit export, and do them again.']),
    ...section(
      'Ahead of the log, and left alone until their next save or restart:',
      shortened(workloads.ahead),
    ),
    ...section(
      'Unknown to the log, and left alone until they are created again:',
      shortened(workloads.unknown),
    ),
    ...section(
      'Running in the log, and gone from the runtime. Outfall will try to start them:',
      shortened(workloads.gone),
    ),
    '',
  ];
}

function lossLines(lost: readonly ChangeEvent[], revocations: readonly ChangeEvent[]): string[] {
  const sentence = (event: ChangeEvent): string => `${event.time} ${authorOf(event)} ${changeOf(event)}`;
  const isUndone = (event: ChangeEvent): boolean => TAKING_AWAY.test(shortType(event));
  const revoked = new Set(revocations);
  const others = lost.filter((event) => !revoked.has(event) && !isUndone(event));
  return [
    `Kafka holds ${count(lost.length, 'command')} that the log has lost. There may be more that it never got.`,
    ...section('The recovery revokes these tokens again:', revocations.map(sentence)),
    ...section('Do these again yourself:', lost.filter(isUndone).map(sentence)),
    ...section('Also lost:', shortened(others.map(sentence))),
  ];
}

function section(heading: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : ['', heading, ...items.map((item) => `  ${item}`)];
}

function shortened(items: readonly string[]): readonly string[] {
  const more = items.length - MAX_LISTED;
  return more > 0 ? [...items.slice(0, MAX_LISTED), `and ${more} more, which --json lists`] : items;
}
