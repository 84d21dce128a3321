import { collect, type Event, type EventFilters } from '@outfall/client';
import { hasCauses, shortType } from '@outfall/wording';
import { type ReactNode, useState } from 'react';
import { useSearch } from 'wouter';
import { client } from '../api/client.ts';
import { useLive } from '../api/queries.ts';
import type { PageProps } from '../shell/place.ts';
import { Button } from '../ui/button.tsx';
import { Expandable } from '../ui/expandable.tsx';
import { Page } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { EventDetail } from './event-detail.tsx';
import { Filters, filtersIn } from './filters.tsx';
import { Sentence } from './sentence.tsx';

const PAGE_SIZE = 50;

export function HistoryPage({ scope }: PageProps): ReactNode {
  const search = useSearch();
  return (
    <Page
      title="History"
      about="Every command, and all that followed from it. New events appear as they happen."
    >
      <Filters scope={scope} />
      <Timeline key={search} scope={scope} filters={filtersIn(search)} />
    </Page>
  );
}

function Timeline({ scope, filters }: { scope: string; filters: EventFilters }): ReactNode {
  /** Where each older page that has been opened begins. */
  const [cursors, setCursors] = useState<readonly number[]>([]);
  const before = cursors.at(-1);
  const query = useLive(['history', scope, filters, before], () =>
    collect(client.history(scope, { ...filters, before, pageSize: PAGE_SIZE + 1 }), PAGE_SIZE + 1),
  );
  return (
    <Loaded query={query}>
      {(events) => {
        if (events.length === 0) return <Empty title="No events match">Loosen a filter to see more.</Empty>;
        const older = events.length > PAGE_SIZE ? events[PAGE_SIZE - 1]?.position : undefined;
        return (
          <div className="stack tight">
            <Events key={before} scope={scope} events={events.slice(0, PAGE_SIZE)} />
            <div className="row">
              {before !== undefined && (
                <Button onPress={() => setCursors(cursors.slice(0, -1))}>Newer</Button>
              )}
              {older !== undefined && <Button onPress={() => setCursors([...cursors, older])}>Older</Button>}
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

/** An open event stays when newer ones push it off the page, since it is being read or reverted. */
function Events({ scope, events }: { scope: string; events: readonly Event[] }): ReactNode {
  const [opened, setOpened] = useState<readonly Event[]>([]);
  const oldest = events.at(-1)?.position ?? 0;
  const pushedOff = opened
    .filter(({ position }) => position < oldest)
    .sort((a, b) => b.position - a.position);
  const toggle = (event: Event, open: boolean): void =>
    setOpened((all) => [
      ...all.filter(({ position }) => position !== event.position),
      ...(open ? [event] : []),
    ]);
  return (
    <ol className="rows timeline" aria-label="Events">
      {[...events, ...pushedOff].map((event) => (
        <Expandable
          key={event.position}
          summary={<Entry event={event} />}
          onToggle={(open) => toggle(event, open)}
        >
          <EventDetail scope={scope} event={event} />
        </Expandable>
      ))}
    </ol>
  );
}

function Entry({ event }: { event: Event }): ReactNode {
  const kind = /failed|halted|denied/.test(event.type) ? 'failure' : hasCauses(event) ? 'effect' : 'command';
  return (
    <>
      <span className={`dot ${kind}`} />
      <span className="entry">
        <Sentence event={event} brief />
        <span className="muted small">
          #{event.position} · {shortType(event)} · <Time at={event.time} />
        </span>
      </span>
    </>
  );
}
