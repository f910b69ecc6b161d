import { expect, it } from '@jest/globals';
import { parseTime } from '../../src/cli/options/time-option.js';

const NOW = Date.parse('2026-11-14T12:00:00Z');

it.each([
  ['90s', 'start', '2026-11-14T11:58:30.000Z'],
  ['1h30m', 'start', '2026-11-14T10:30:00.000Z'],
  ['1.5d', 'end', '2026-11-13T00:00:00.000Z'],
  ['1w', 'start', '2026-11-07T12:00:00.000Z'],
  ['2026-11-01', 'start', '2026-11-01T00:00:00.000Z'],
  ['2026-11-01', 'end', '2026-11-01T23:59:59.999Z'],
  ['2026-11-01T09:00:00.123Z', 'end', '2026-11-01T09:00:00.123Z'],
  [' 2026-11-01 09:00 +0530', 'start', '2026-11-01T03:30:00.000Z'],
])('reads %s as the %s', (text, edge, expected) => {
  expect(parseTime(text, edge, NOW).toISOString()).toBe(expected);
});

it.each([
  ['2026-11-01T09:00', 'no time zone'],
  ['01/02/2026', 'Give an ISO time'],
  ['2026', 'Give an ISO time'],
  ['1M', 'Give an ISO time'],
  ['', 'Give an ISO time'],
  ['2026-02-30', 'no such time'],
  ['2026-11-01T25:00Z', 'no such time'],
  ['99999999999w', 'no such time'],
])('refuses "%s"', (text, message) => {
  expect(() => parseTime(text, 'start', NOW)).toThrow(message);
});
