import type { Span } from '@outfall/client';
import { formatDuration, spanTree } from '@outfall/wording';
import { type ReactNode, useMemo } from 'react';
import { Expandable } from '../ui/expandable.tsx';
import { Facts } from '../ui/layout.tsx';
import { Paged } from '../ui/paged.tsx';
import { Notice } from '../ui/states.tsx';
import { attributeFacts } from './attributes.ts';
import { extentOf, roundedDuration } from './extent.ts';
import { MAX_TAIL } from './selection.ts';

/** Past this, a long chain would push its names out of sight. */
const MAX_INDENT = 10;

export function Waterfall({ spans }: { spans: readonly Span[] }): ReactNode {
  const rows = useMemo(() => spanTree(spans).rows.map((row, id) => ({ ...row, id })), [spans]);
  const { start, length } = useMemo(() => extentOf(spans), [spans]);
  const share = (nanos: bigint): string => `${(100 * Number(nanos)) / Number(length || 1n)}%`;
  return (
    <>
      {spans.length >= MAX_TAIL && (
        <Notice tone="warn">
          Only the newest {MAX_TAIL.toLocaleString('en')} spans of a trace are read.
        </Notice>
      )}
      <Paged
        items={rows}
        noun="spans"
        size={100}
        textOf={({ span }) => `${span.name} ${span.status.code}`}
        empty="This trace was not kept, or lies outside the window."
      >
        {(page) => (
          <ol className="rows dense" aria-label="Spans">
            <li className="span-row axis muted" aria-hidden>
              <span>Span</span>
              <span className="row spread">
                <span>0</span>
                <span>{roundedDuration(length)}</span>
              </span>
            </li>
            {page.map(({ span, depth, id }) => {
              const offset = BigInt(span.startTimeUnixNano) - start;
              const failed = span.status.code === 'ERROR';
              const summary = (
                <span className="span-row">
                  <span className="clipped" style={{ paddingLeft: `${Math.min(depth, MAX_INDENT) * 0.9}em` }}>
                    {failed && <strong className="bad-text">Error </strong>}
                    {span.name}
                  </span>
                  <span className="track">
                    <span
                      className={failed ? 'bad' : 'traces'}
                      style={{ left: share(offset), width: share(BigInt(span.durationNano)) }}
                    />
                  </span>
                  <span className="muted">{roundedDuration(BigInt(span.durationNano))}</span>
                </span>
              );
              return (
                <Expandable key={id} summary={summary}>
                  <SpanDetail span={span} offset={offset} />
                </Expandable>
              );
            })}
          </ol>
        )}
      </Paged>
    </>
  );
}

function SpanDetail({ span, offset }: { span: Span; offset: bigint }): ReactNode {
  const { name, kind, status, durationNano, spanId, attributes, resource, events } = span;
  return (
    <>
      <Facts
        of={[
          ['Name', name],
          ['Starts after', formatDuration(offset)],
          ['Lasts', formatDuration(BigInt(durationNano))],
          ['Status', [status.code, status.message].filter(Boolean).join(': ')],
          ['Kind', kind],
          ['Span id', spanId],
        ]}
      />
      <Facts of={attributeFacts(attributes, resource)} />
      {events.map((event) => (
        <div key={event.timeUnixNano + event.name}>
          <strong>Event: {event.name}</strong>
          <Facts of={attributeFacts(event.attributes)} />
        </div>
      ))}
    </>
  );
}
