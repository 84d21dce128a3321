import type { ChangeEvent } from '@outfall/domain';
import { authorOf, changeOf, count, shortType } from '@outfall/wording';
import type { Recovered } from '../recovery/record-recovery.ts';
import type { Revocation } from '../recovery/revocations.ts';
import type { Survey } from '../recovery/survey.ts';

const MAX_LISTED = 20;

/** What these took away is back, which matters more than what other commands added. */
const TAKING_AWAY = /\.(erased|deleted)$/;
const DONE_AGAIN = /\.(revoked|removed)$/;

export function surveyLines({ head, lostCommands, revocations, workloads }: Survey): string[] {
  return [
    head.position === 0
      ? 'The log is empty. If a backup was restored, this is not its database.'
      : `The log ends at position ${head.position}, written at ${head.time.toISOString()}.`,
    ...(lostCommands
      ? lossLines(lostCommands, revocations)
      : [
          'Tokens revoked since then work again. Erased values, removed webhooks and deleted scopes are back.',
          'Without Kafka nothing here can name them. Find them in an audit export, and do them again.',
        ]),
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

function lossLines(lost: readonly ChangeEvent[], revocations: readonly Revocation[]): string[] {
  const sentence = (event: ChangeEvent): string => `${event.time} ${authorOf(event)} ${changeOf(event)}`;
  const isUndone = (event: ChangeEvent): boolean => TAKING_AWAY.test(shortType(event));
  const others = lost.filter((event) => !isUndone(event) && !DONE_AGAIN.test(shortType(event)));
  return [
    `Kafka holds ${count(lost.length, 'command')} that the log has lost. There may be more that it never got,`,
    'and a token or a webhook that one of those ended works again.',
    ...section(
      'The recovery revokes these tokens and removes these webhooks, as the lost commands did:',
      revocations.map(revoked),
    ),
    ...section('Do these again yourself:', lost.filter(isUndone).map(sentence)),
    ...section('Also lost:', shortened(others.map(sentence))),
  ];
}

function revoked({ subject, data }: Revocation): string {
  return 'token' in data
    ? `the token "${data.token.name}" of ${subject}`
    : `the webhook ${data.webhook.id} from ${subject} to ${data.webhook.origin}`;
}

export function recoveredLines({ epoch, position }: Recovered, { revocations }: Survey): string[] {
  const tokens = revocations.filter(({ data }) => 'token' in data).length;
  const done = `Revoked ${count(tokens, 'token')}, and removed ${count(revocations.length - tokens, 'webhook')}.`;
  return [
    ...(revocations.length > 0 ? [done] : []),
    `Began epoch ${epoch} (position ${position}). Outfall can serve now.`,
  ];
}

function section(heading: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : ['', heading, ...items.map((item) => `  ${item}`)];
}

function shortened(items: readonly string[]): readonly string[] {
  const more = items.length - MAX_LISTED;
  return more > 0 ? [...items.slice(0, MAX_LISTED), `and ${more} more, which --json lists`] : items;
}
