import type { LogRecord } from '@outfall/builtin-backend';
import type { TelemetryPage } from '@outfall/contract';
import { printable } from '@outfall/wording';
import { z } from 'zod';
import { inWorkload, operation } from './operation.ts';
import { RouteCall } from './route-call.ts';

const NANOS_PER_MS = 1_000_000n;

const logsAsked = inWorkload.extend({ since_seconds: z.int().optional(), limit: z.int().optional() });

export const logOperations = {
  get_logs: operation(logsAsked, async (from, address, { since_seconds: seconds, limit }) => {
    const query = {
      ...(seconds !== undefined && { since: `${seconds}s` }),
      ...(limit !== undefined && { tail: `${limit}` }),
    };
    const call = await RouteCall.enter(from, 'logs', address, { query });
    const { items, since, notice } = await call.handle<TelemetryPage<LogRecord>>();
    // The protocol has no other place to say that the window was cut.
    const notices = notice === undefined ? [] : [{ ts_ms: Date.parse(since), line: `outfall: ${notice}` }];
    return { records: [...notices, ...items.map(recordOf)] };
  }),
};

/** The client prints a line as it is. Further lines are indented, so that none can pass for a record of its own. */
function recordOf({ timeUnixNano, severity, body }: LogRecord): object {
  const timeMs = Number(BigInt(timeUnixNano) / NANOS_PER_MS);
  const text = printableLines(body).join('\n    ');
  return { ts_ms: timeMs, line: `${new Date(timeMs).toISOString()} ${printable(severity ?? '-')} ${text}` };
}

function printableLines(body: string): string[] {
  return body.trimEnd().replaceAll('\t', '    ').split(/\r?\n/).map(printable);
}
