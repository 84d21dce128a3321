import { RETENTION_DAYS, type WorkloadRef } from '@outfall/domain';
import { LRUCache } from 'lru-cache';
import type { BuiltinBackend, TelemetryQuery } from '../builtin-backend.ts';
import type { LogRecord, Span } from '../records.ts';
import { Selection } from '../selection.ts';
import type { LogGroups } from './log-groups.ts';
import { logRecordFrom, spanFrom } from './stored-json.ts';

const READ_DEADLINE_MS = 60_000;
const MAX_PAGE_EVENTS = 10_000;

/** AWS refuses to read newest first from any earlier time. */
const EARLIEST_START_MS = Date.UTC(2024, 0, 1);

/** A log group per database, which holds the retention, and in it a stream per workload and signal. */
export function cloudwatchBackend(region: string, endpoint: string | undefined): BuiltinBackend {
  // The SDK is slow to load, and most servers never need it.
  let loading: Promise<LogGroups> | undefined;
  function connect(): Promise<LogGroups> {
    loading ??= import('./log-groups.ts').then(({ LogGroups }) => new LogGroups(region, endpoint));
    return loading;
  }

  // Every release provisions, and AWS allows a few such calls a second. The plan alone would not tell whether one is
  // needed, since another replica may have changed it in between.
  const withStreams = new LRUCache<string, { asOf?: number }>({ max: 100_000 });

  async function read<T extends Span | LogRecord>(
    logGroupName: string,
    stream: string,
    query: TelemetryQuery,
    recordFrom: (message: string, timestampMs: number) => T | undefined,
  ): Promise<T[]> {
    const request = {
      logGroupName,
      logStreamNames: [stream],
      startTime: Math.max(query.since.getTime(), EARLIEST_START_MS),
      startFromHead: false,
      filterPattern: query.trace && JSON.stringify(query.trace),
      limit: Math.min(Math.max(2 * query.tail, 100), MAX_PAGE_EVENTS),
    };
    const selection = new Selection<T>(query);
    let firstMs: number | undefined;
    for await (const events of (await connect()).pages(request, AbortSignal.timeout(READ_DEADLINE_MS))) {
      for (const { message = '', timestamp = 0 } of events) {
        const record = recordFrom(message, timestamp);
        if (record) selection.offer(record);
      }
      // An endpoint that ignores `startFromHead` goes forward in time, and has to be read to its end.
      firstMs ??= events[0]?.timestamp;
      if (selection.isFull && (events.at(-1)?.timestamp ?? Infinity) < (firstMs ?? 0)) break;
    }
    return selection.oldestFirst();
  }

  return {
    target: (workload) => ({
      kind: 'cloudwatch',
      region,
      ...namesOf(workload),
      ...(endpoint && { endpoint }),
    }),

    async provision(workload, plan, asOf) {
      const { logGroup, logStream, spanStream } = namesOf(workload);
      if (asOf !== undefined && withStreams.get(logGroup + logStream)?.asOf === asOf) return;
      const groups = await connect();
      // Remembered again only on success, so that a retry recreates a group that somebody deleted.
      if (!withStreams.delete(logGroup + logStream)) {
        await groups.createGroup(logGroup);
        for (const stream of [logStream, spanStream]) await groups.createStream(logGroup, stream);
      }
      await groups.setRetention(logGroup, RETENTION_DAYS[plan]);
      withStreams.set(logGroup + logStream, { asOf });
    },

    async remove(workload) {
      const { logGroup, logStream, spanStream } = namesOf(workload);
      const groups = await connect();
      withStreams.delete(logGroup + logStream);
      if (workload.service === undefined) await groups.deleteGroup(logGroup);
      else for (const stream of [logStream, spanStream]) await groups.deleteStream(logGroup, stream);
    },

    // CloudWatch applies the group's retention itself.
    expire: async () => {},

    spans: (workload, query) =>
      read(namesOf(workload).logGroup, namesOf(workload).spanStream, query, spanFrom),
    logs: (workload, query) =>
      read(namesOf(workload).logGroup, namesOf(workload).logStream, query, logRecordFrom),
  };
}

function namesOf(workload: WorkloadRef): { logGroup: string; logStream: string; spanStream: string } {
  return {
    logGroup: `/outfall/${workload.organizationId}/${workload.databaseId}`,
    logStream: `${workload.id}/logs`,
    spanStream: `${workload.id}/spans`,
  };
}
