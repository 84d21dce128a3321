import type { Authorship, Event } from '@outfall/client';
import { hasCauses, type Save } from '@outfall/wording';
import type { ReactNode } from 'react';
import { client } from '../api/client.ts';
import { useLive } from '../api/queries.ts';
import { SaveForm } from '../saving/save-form.tsx';
import { useMayAct } from '../session/caller.ts';
import { Opens } from '../ui/dialog.tsx';
import { Paged } from '../ui/paged.tsx';
import { Loaded } from '../ui/states.tsx';
import { SaveDiff } from './save-diff.tsx';
import { Sentence } from './sentence.tsx';

export function EventDetail({ scope, event }: { scope: string; event: Event }): ReactNode {
  const query = useLive(['event', event.position], () => client.event(event.position));
  const isSave = event.type === 'outfall.secrets.changed.v1';
  return (
    <>
      {isSave && <SaveDiff scope={scope} save={event} />}
      <Loaded query={query}>
        {({ causes, laterCauses, effects, moreEffects }) =>
          hasCauses(event) ? (
            <Related noun="causes" events={[...causes, ...laterCauses]} />
          ) : (
            <Related noun="effects" events={effects} more={moreEffects} />
          )
        }
      </Loaded>
      {isSave && <Revert scope={scope} save={event} />}
    </>
  );
}

function Related({
  noun,
  events,
  more,
}: {
  noun: string;
  /** Of causes too large to send, only the author is known. */
  events: readonly (Event | Authorship)[];
  more?: boolean;
}): ReactNode {
  if (events.length === 0) return <p className="muted">It has no {noun} so far.</p>;
  return (
    <div className="stack tight">
      <strong className="capital">
        {more ? `${noun}: the first ${events.length.toLocaleString('en')}` : noun}
      </strong>
      <Paged
        items={events}
        noun={noun}
        size={16}
        textOf={(event) => ('type' in event ? `${event.subject} ${event.type}` : event.actor)}
      >
        {(page) => (
          <ol className="small related" aria-label={noun}>
            {page.map((event) => (
              <li key={event.position}>
                <span className="muted">#{event.position}</span>{' '}
                {'type' in event ? (
                  <Sentence event={event} brief />
                ) : (
                  <>
                    by <bdi>{event.actor}</bdi>
                  </>
                )}
              </li>
            ))}
          </ol>
        )}
      </Paged>
    </div>
  );
}

/** A save is taken back where it was made, which from a database's page may be the organization. */
function Revert({ scope, save }: { scope: string; save: Save }): ReactNode {
  const { subject, position } = save;
  if (!useMayAct(subject)) return null;
  return (
    <div>
      <Opens label="Revert this change">
        <SaveForm
          title={`Revert #${position}?`}
          verb="Revert"
          scope={subject}
          summary={
            <p>
              Its keys get back the values that they had before, as a new save
              {subject === scope ? '' : ` to ${subject}`}.
            </p>
          }
          send={(options) => client.revert(subject, position, options)}
        />
      </Opens>
    </div>
  );
}
