import { expect, test } from 'vitest';
import { parseTime } from './time.ts';

const NOW = new Date('2027-01-04T12:00:00Z');

test.each([
  ['2027-01-03T09:30:00Z', '2027-01-03T09:30:00.000Z'],
  ['2027-01-03t09:30:00.123456z', '2027-01-03T09:30:00.123Z'],
  ['2027-01-03 09:30+02:00', '2027-01-03T07:30:00.000Z'],
  ['2027-01-03T09:30:00 02:00', '2027-01-03T07:30:00.000Z'],
  [' 2027-01-03 ', '2027-01-03T00:00:00.000Z'],
  ['2d', '2027-01-02T12:00:00.000Z'],
  ['9999999d', '1970-01-01T00:00:00.000Z'],
])('%j is %s', (text, time) => {
  expect(parseTime(text, NOW)?.toISOString()).toBe(time);
});

test('a date that ends a period includes that day', () => {
  expect(parseTime('2027-01-03', NOW, 'end')?.toISOString()).toBe('2027-01-03T23:59:59.999Z');
});

test.each([
  '2027-01-03T09:30:00',
  '01/02/2027',
  '2027-02-30',
  '2027-13-01',
  '2027-01-03T25:00Z',
  '0000-01-01',
  '2w',
  '',
])('%j is refused', (text) => {
  expect(parseTime(text, NOW)).toBeUndefined();
});
