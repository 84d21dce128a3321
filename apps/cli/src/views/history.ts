import type { Event } from '@outfall/domain';
import { authorOf, changeOf, effectOf, hasCauses, listOf, shortType } from '@outfall/wording';
import { align } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';

/** That of the longest type, so that events which come one by one line up too. */
const TYPE_WIDTH = 20;

export function toTheSecond(time: string): string {
  return time.replace(/\.\d+/, '');
}

export function historyLines(events: readonly Event[]): Text[] {
  return align(
    events.map((event) => [
      paint('cyan', `${event.position}`),
      paint('dim', toTheSecond(event.time)),
      paint('dim', shortType(event).padEnd(TYPE_WIDTH)),
      [hasCauses(event) ? '  ' : '', sentenceOf(event)],
    ]),
  );
}

export function sentenceOf(event: Event): Text {
  if (hasCauses(event)) {
    const error = 'error' in event.data ? paint('red', ` ${event.data.error}`) : '';
    const detail = 'detail' in event.data ? ` ${event.data.detail}` : '';
    return [`${event.subject} ${effectOf(event)}, because of ${listOf(event.data.causes)}.`, error, detail];
  }
  const { reason } = event.data;
  return [paint('bold', authorOf(event)), ` ${changeOf(event)}.`, reason ? ` Reason: ${reason}` : ''];
}
