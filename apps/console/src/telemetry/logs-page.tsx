import type { LogRecord } from '@outfall/client';
import { gravityOf } from '@outfall/wording';
import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import type { PageProps } from '../shell/place.ts';
import { Expandable } from '../ui/expandable.tsx';
import { Facts, Page } from '../ui/layout.tsx';
import { Paged } from '../ui/paged.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { epochMs, Time } from '../ui/time.tsx';
import { attributeFacts } from './attributes.ts';
import { type Selection, useSelection, useTelemetry } from './selection.ts';
import { SelectionBar } from './selection-bar.tsx';

const PREVIEW_LENGTH = 400;
const TONES = { error: 'bad-text', warning: 'warn-text', ordinary: 'muted' };

export function LogsPage({ scope }: PageProps): ReactNode {
  const selection = useSelection(scope);
  const query = useTelemetry('logs', selection);
  const lines = useMemo(
    () => query.data?.items.map((record, id) => ({ record, id })).reverse() ?? [],
    [query.data],
  );
  return (
    <Page title="Logs" about="What the built-in backend kept, newest first.">
      <SelectionBar scope={scope} query={query} />
      {selection.trace && (
        <Notice>
          Only the trace <code>{selection.trace}</code>. <Link href={selection.href('logs')}>Show all</Link>
        </Notice>
      )}
      <Loaded query={query}>
        {() => (
          <Paged
            items={lines}
            noun="log lines"
            size={100}
            textOf={({ record }) => `${record.severity} ${record.body}`}
            empty="Nothing was logged in this window."
          >
            {(page) => (
              <ol className="rows dense" aria-label="Log lines">
                {page.map(({ record, id }) => (
                  <Line key={`${record.timeUnixNano} ${id}`} record={record} selection={selection} />
                ))}
              </ol>
            )}
          </Paged>
        )}
      </Loaded>
    </Page>
  );
}

function Line({ record, selection }: { record: LogRecord; selection: Selection }): ReactNode {
  const { timeUnixNano, severity, body, traceId, attributes, resource } = record;
  const tone = TONES[gravityOf(severity)];
  const summary = (
    <span className="log-line">
      <span className="muted">
        <Time at={epochMs(timeUnixNano)} />
      </span>
      <span className={`clipped ${tone}`}>{severity ?? '-'}</span>
      <span className="clipped">{body.slice(0, PREVIEW_LENGTH)}</span>
    </span>
  );
  return (
    <Expandable summary={summary}>
      <pre>{body}</pre>
      {traceId && <Link href={selection.href('traces', traceId)}>Open its trace</Link>}
      <Facts of={attributeFacts(attributes, resource)} />
    </Expandable>
  );
}
