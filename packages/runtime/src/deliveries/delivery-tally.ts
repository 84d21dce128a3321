import { readExporterId } from '@outfall/collector-config';
import { z } from 'zod';
import type { Delivery } from './deliveries.ts';
import { describeExportFailure } from './export-failure.ts';

const SAMPLE = /^otelcol_exporter_(sent_|send_failed_|enqueue_failed_|queue_size)\w*\{(.*)\} (\S+)/gm;
const EXPORTER_LABEL = /(?:^|,)exporter="([^"]*)"/;

const exporterEntry = z.object({
  ts: z.coerce.date(),
  msg: z.string(),
  'otelcol.component.id': z.string(),
  error: z.string().default(''),
  dropped_spans: z.number().default(0),
  dropped_data_points: z.number().default(0),
  dropped_log_records: z.number().default(0),
});

/** Works out one collector's deliveries from its JSON log and its Prometheus metrics. It does no I/O. */
export class DeliveryTally {
  readonly #lastErrors = new Map<string, Delivery['lastError']>();
  /** What backends rejected from requests that they accepted. The collector's counters have it as sent. */
  readonly #rejected = new Map<string, number>();

  /** Takes the log's lines, oldest first. */
  note(line: string): void {
    const entry = entryIn(line);
    if (!entry) return;
    const { ts, msg, error, 'otelcol.component.id': exporter } = entry;
    const rejected = entry.dropped_spans + entry.dropped_data_points + entry.dropped_log_records;
    if (msg.startsWith('Exporting failed')) {
      const retrying = msg.includes('Will retry');
      this.#lastErrors.set(exporter, {
        at: ts.toISOString(),
        message: describeExportFailure(error),
        retrying,
      });
    } else if (msg.startsWith('Partial success') && rejected > 0) {
      const message = 'The backend accepted a request but rejected some of its records.';
      this.#lastErrors.set(exporter, { at: ts.toISOString(), message, retrying: false });
      this.#rejected.set(exporter, (this.#rejected.get(exporter) ?? 0) + rejected);
    }
  }

  deliveries(metrics: string): Delivery[] {
    const samples = [...metrics.matchAll(SAMPLE)].map(([, name, labels = '', value]) => ({
      name,
      exporter: EXPORTER_LABEL.exec(labels)?.[1] ?? '',
      value: Number(value),
    }));
    const exporters = new Set([...samples.map(({ exporter }) => exporter), ...this.#lastErrors.keys()]);

    return [...exporters].sort().flatMap((exporter) => {
      const destination = readExporterId(exporter);
      if (!destination) return [];
      const total = (name: string): number =>
        samples.reduce((sum, s) => (s.exporter === exporter && s.name === name ? sum + s.value : sum), 0);
      const rejected = Math.min(this.#rejected.get(exporter) ?? 0, total('sent_'));
      return {
        ...destination,
        sent: total('sent_') - rejected,
        failed: total('send_failed_') + total('enqueue_failed_') + rejected,
        queuedBytes: total('queue_size'),
        lastError: this.#lastErrors.get(exporter) ?? null,
      };
    });
  }
}

function entryIn(line: string): z.infer<typeof exporterEntry> | undefined {
  try {
    return exporterEntry.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
