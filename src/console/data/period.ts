import type { Query } from './api.js';
import type { Route } from './route.js';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

/** Both ends are included. With no `until` it ends now, and with no `since` it has no start. */
export type Span = { readonly since?: string; readonly until?: string };

const iso = (ms: number): string => new Date(ms).toISOString();
const ago = (ms: number) => (): Span => ({ since: iso(Date.now() - ms) });
const startOfMonth = (back: number, now = new Date()): number =>
  Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back);

export const utcDay = (daysAgo = 0): string => iso(Date.now() - daysAgo * DAY_MS).slice(0, 10);

/** Days and months are UTC, as those of budgets and of the `report` command are. */
export const PRESETS = {
  '5m': ['Last 5 minutes', ago(5 * MINUTE_MS)],
  '1h': ['Last hour', ago(60 * MINUTE_MS)],
  '24h': ['Last 24 hours', ago(DAY_MS)],
  '7d': ['Last 7 days', ago(7 * DAY_MS)],
  '30d': ['Last 30 days', ago(30 * DAY_MS)],
  today: ['Today (UTC)', () => ({ since: `${utcDay()}T00:00:00.000Z` })],
  month: ['This month (UTC)', () => ({ since: iso(startOfMonth(0)) })],
  'last-month': ['Last month (UTC)', () => ({ since: iso(startOfMonth(1)), until: iso(startOfMonth(0) - 1) })],
  all: ['Any time', () => ({})],
} satisfies Record<string, [label: string, span: () => Span]>;

export type Preset = keyof typeof PRESETS;

export interface Period {
  /** Its part of an address: `period`, or the days `from` and `to`. */
  readonly params: { readonly period?: Preset; readonly from?: string; readonly to?: string } & Query;
  readonly choices: readonly Preset[];
  /** The address names a period that cannot be read, and this one stands in for it. */
  readonly isStandIn?: boolean;
  /** Equal for periods that are. */
  readonly key: string;
  /** A preset moves with the clock, so ask again for each request. */
  readonly span: () => Span;
}

export const isDay = (text?: string): text is string =>
  text !== undefined && /^2\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

/** The period that an address names. Only a view that starts with no period offers "Any time". */
export function periodIn({ period: named, from, to }: Route['params'], otherwise: Preset): Period {
  const choices = (Object.keys(PRESETS) as Preset[]).filter((preset) => preset !== 'all' || otherwise === 'all');
  if (isDay(from) && isDay(to) && from <= to) {
    const span = { since: `${from}T00:00:00.000Z`, until: `${to}T23:59:59.999Z` };
    return { params: { from, to }, choices, key: from + to, span: () => span };
  }
  const period = choices.find((preset) => preset === named) ?? otherwise;
  const isStandIn = (from ?? to) !== undefined || (named ?? period) !== period;
  return { params: { period }, choices, isStandIn, key: period, span: PRESETS[period][1] };
}
