import { transform } from './ottl.ts';
import type { Component } from './pipeline.ts';

// Behind a gateway no trace has its root in this pod, which misleads both stages of sampling. So a span
// with a remote parent is disguised on its way through them, and leaves as it came.

const PARENT = 'span.attributes["outfall.remote_parent"]';
const HAS_IS_REMOTE = 0x100;
const IS_REMOTE = 0x200;

/** OTTL has no bitwise operators; these two are the highest flags that OTLP defines. */
const REMOTE = `span.flags >= ${HAS_IS_REMOTE + IS_REMOTE} and span.flags < ${2 * IS_REMOTE}`;

function onSpans(name: string, statements: string[]): Component {
  return transform(name, { traces: [{ context: 'span', statements }] });
}

/** Grouping would release each call from the gateway apart, and two short calls never add up to a slow trace. */
export const HIDE_REMOTE_FLAG = onSpans('hide-remote-flag', [
  `set(${PARENT}, span.parent_span_id.string) where ${REMOTE}`,
  `set(span.flags, span.flags - ${IS_REMOTE}) where ${PARENT} != nil`,
]);

/** A sampler would wait in vain for the root, holding every finished trace in memory. */
export const HIDE_REMOTE_PARENT = onSpans('hide-remote-parent', [
  `set(span.parent_span_id, SpanID(0x0000000000000000)) where ${PARENT} != nil`,
]);

export const RESTORE_REMOTE_PARENT = onSpans('restore-remote-parent', [
  `set(span.parent_span_id.string, ${PARENT}) where ${PARENT} != nil`,
  `set(span.flags, span.flags + ${IS_REMOTE}) where ${PARENT} != nil`,
  'delete_key(span.attributes, "outfall.remote_parent")',
]);
