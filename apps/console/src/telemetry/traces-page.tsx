import type { Span } from '@outfall/client';
import { count, spanTree } from '@outfall/wording';
import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import type { PageProps } from '../shell/place.ts';
import { Page, Row } from '../ui/layout.tsx';
import { PagedRows } from '../ui/paged.tsx';
import { Badge, Loaded } from '../ui/states.tsx';
import { epochMs, Time } from '../ui/time.tsx';
import { extentOf, roundedDuration } from './extent.ts';
import { MAX_TAIL, type Selection, useSelection, useTelemetry } from './selection.ts';
import { SelectionBar } from './selection-bar.tsx';
import { Waterfall } from './waterfall.tsx';

export function TracesPage({ scope }: PageProps): ReactNode {
  const selection = useSelection(scope);
  const { trace } = selection;
  const query = useTelemetry('spans', trace ? { ...selection, tail: MAX_TAIL } : selection);
  if (trace) {
    const links = (
      <div className="row">
        <Link href={selection.href('logs', trace)}>Its logs</Link>·
        <Link href={selection.href('traces')}>All traces</Link>
      </div>
    );
    return (
      <Page title="Trace" about={<code>{trace}</code>} actions={links}>
        <Loaded query={query}>{({ items }) => <Waterfall spans={items} />}</Loaded>
      </Page>
    );
  }
  return (
    <Page
      title="Traces"
      about="What the built-in backend kept, newest first. The list is made from the newest spans."
    >
      <SelectionBar scope={scope} query={query} />
      <Loaded query={query}>{({ items }) => <TraceList spans={items} selection={selection} />}</Loaded>
    </Page>
  );
}

interface Trace {
  readonly id: string;
  readonly name: string;
  readonly spans: number;
  readonly errors: number;
  readonly start: bigint;
  readonly length: bigint;
}

function tracesOf(spans: readonly Span[]): Trace[] {
  const traces = [...Map.groupBy(spans, ({ traceId }) => traceId)].map(([id, own]) => ({
    id,
    name: spanTree(own).rows[0]?.span.name || id,
    spans: own.length,
    errors: own.filter(({ status }) => status.code === 'ERROR').length,
    ...extentOf(own),
  }));
  return traces.sort((a, b) => Number(b.start - a.start));
}

function TraceList({ spans, selection }: { spans: readonly Span[]; selection: Selection }): ReactNode {
  const traces = useMemo(() => tracesOf(spans), [spans]);
  return (
    <PagedRows
      items={traces}
      noun="traces"
      textOf={({ id, name, errors }) => `${id} ${name} ${errors > 0 ? 'error' : ''}`}
      empty="None was kept in this window. A higher sampling ratio keeps more."
    >
      {({ id, name, spans: size, errors, start, length }) => (
        <Row
          key={id}
          title={
            <>
              <Link href={selection.href('traces', id)}>{name}</Link>
              {errors > 0 && <Badge tone="bad">{count(errors, 'error')}</Badge>}
            </>
          }
          actions={roundedDuration(length)}
        >
          <Time at={epochMs(`${start}`)} /> · {count(size, 'span')} · <code>{id.slice(0, 12)}</code>
        </Row>
      )}
    </PagedRows>
  );
}
