import { type DestinationStream, type Logger, pino } from 'pino';
import type { Settings } from './settings.ts';

export function createLogger(level: Settings['logLevel'], destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // A driver's error can carry the row or the request that failed, so only these fields are logged.
      serializers: {
        err: ({ name, message, code, stack }: NodeJS.ErrnoException) => ({
          type: name,
          message,
          code,
          stack,
        }),
      },
    },
    destination,
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}
