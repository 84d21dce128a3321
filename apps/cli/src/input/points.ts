// A time goes to the server as it was typed, so that an age is measured on the clock that stamped the events.
import { parseTime, TIME_FORMATS } from '@outfall/domain';
import { InvalidArgumentError, Option } from 'commander';

export interface AsOfFlags {
  readonly at?: string;
}

export const POINT_FORMATS = `a position, or ${TIME_FORMATS}`;

export function isPosition(text: string): boolean {
  return /^\d{1,15}$/.test(text.trim());
}

export function isPoint(text: string): boolean {
  return isPosition(text) || parseTime(text, new Date()) !== undefined;
}

export function time(text: string): string {
  if (parseTime(text, new Date())) return text.trim();
  throw new InvalidArgumentError(`Give ${TIME_FORMATS}.`);
}

export function point(text: string): string {
  if (isPoint(text)) return text.trim();
  throw new InvalidArgumentError(`Give ${POINT_FORMATS}.`);
}

export function atOption(): Option {
  return new Option('--at <point>', 'as it was at a position, a time, a date or an age such as 2d').argParser(
    point,
  );
}
