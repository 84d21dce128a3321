import {
  gauge,
  keyValues,
  logRecord,
  newSpanId,
  newTraceId,
  send,
  span,
} from '@outfall/testkit/otlp-requests';

/** One round: what a busy application sends in a second. */
export const ROUND = { traces: 200, logs: 2000, points: 1000 };
export const SPANS_PER_TRACE = 3;

const LINE = 'inserted 1000 rows into films in 0.532 s; computed columns: embedding, summary. '.repeat(2);
const ATTRIBUTES = keyValues({
  'code.file.path': '/app/films/ingest.py',
  'code.function.name': 'insert_rows',
  'code.line.number': 412,
});
const LOGS = Array.from({ length: ROUND.logs }, () => logRecord(LINE, ATTRIBUTES));
const POINTS = Array.from({ length: ROUND.points }, (_, index) => gauge('rows', index, ATTRIBUTES));

/** An application beside a collector. Of every twenty traces, one fails and one is slow. */
export class TelemetryLoad {
  rounds = 0;
  traces = 0;
  /** Requests that the collector asked to have again. */
  refusals = 0;
  /** When each failed or slow trace was sent, by its id. */
  readonly notable = new Map<string, number>();
  readonly #url: string;

  constructor(url: string) {
    this.#url = url;
  }

  async sendRound(): Promise<void> {
    await this.sendTraces();
    await this.#send('logs', LOGS);
    await this.#send('metrics', POINTS);
    this.rounds += 1;
  }

  sendTraces(): Promise<void> {
    return this.#send('traces', Array.from({ length: ROUND.traces }, () => this.#trace()).flat());
  }

  #trace(): object[] {
    const [traceId, rootId, kind] = [newTraceId(), newSpanId(), this.traces++ % 20];
    if (kind < 2) this.notable.set(traceId, Date.now());
    const children = Array.from({ length: SPANS_PER_TRACE - 1 }, () =>
      span({ traceId, parentSpanId: rootId, attributes: ATTRIBUTES }),
    );
    const outcome = { error: kind === 0 ? 'failed' : undefined, durationMs: kind === 1 ? 1500 : 20 };
    return [...children, span({ traceId, spanId: rootId, attributes: ATTRIBUTES, ...outcome })];
  }

  async #send(signal: 'traces' | 'logs' | 'metrics', items: readonly object[]): Promise<void> {
    const refusals = await send(this.#url, signal, items, { protobuf: true });
    this.refusals += refusals;
  }
}
