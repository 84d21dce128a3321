import { type Logger, pino } from 'pino';

export interface LogLine {
  readonly level: number;
  readonly msg: string;
  readonly [field: string]: unknown;
}

/** A logger, and the lines that it has written so far. */
export function recordedLog(level = 'info'): { logger: Logger; lines: LogLine[] } {
  const lines: LogLine[] = [];
  return { lines, logger: pino({ level, base: null }, { write: (line) => lines.push(JSON.parse(line)) }) };
}
