interface Linked {
  readonly spanId: string;
  readonly parentSpanId: string | null;
  readonly startTimeUnixNano: string;
}

interface TreeRow<Span> {
  readonly span: Span;
  readonly depth: number;
  /** No sibling follows it. */
  readonly isLast: boolean;
}

/**
 * Each span once, depth first, under its parent. One whose parent is elsewhere, as in a gateway, is a root.
 * Ids come from the application, so they may repeat or form a loop. `first` is the span that began first.
 */
export function spanTree<Span extends Linked>(
  given: readonly Span[],
): { first?: Span; rows: TreeRow<Span>[] } {
  const spans = given.toSorted((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)));
  const ids = new Set<string | null>(spans.map(({ spanId }) => spanId));
  const children = Map.groupBy(spans, ({ parentSpanId }) => parentSpanId);

  const rows = new Map<Span, TreeRow<Span>>();
  const roots = spans.filter(({ parentSpanId }) => !ids.has(parentSpanId));
  const stack = [...roots, ...spans].reverse().map((span) => ({ span, depth: 0, isLast: true }));
  for (let row = stack.pop(); row; row = stack.pop()) {
    if (rows.has(row.span)) continue;
    rows.set(row.span, row);
    for (const [index, span] of (children.get(row.span.spanId) ?? []).reverse().entries()) {
      stack.push({ span, depth: row.depth + 1, isLast: index === 0 });
    }
    children.delete(row.span.spanId);
  }
  return { first: spans[0], rows: [...rows.values()] };
}
