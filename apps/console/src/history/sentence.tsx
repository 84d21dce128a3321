import type { Event } from '@outfall/client';
import { authorOf, changeOf, effectOf, hasCauses } from '@outfall/wording';
import type { ReactNode } from 'react';

/** With `brief`, a save's keys are left to its diff. */
export function Sentence({ event, brief }: { event: Event; brief?: boolean }): ReactNode {
  if (hasCauses(event)) {
    return (
      <span>
        {event.subject} {effectOf(event)}.
        {'error' in event.data && <span className="bad-text"> {event.data.error}</span>}
      </span>
    );
  }
  return (
    <span>
      <strong>
        <bdi>{authorOf(event)}</bdi>
      </strong>{' '}
      {changeOf(event, brief)}.
      {event.data.reason && (
        <>
          {' '}
          <q className="muted">
            <bdi>{event.data.reason}</bdi>
          </q>
        </>
      )}
    </span>
  );
}
