import type { VNode } from 'preact';
import { setParams } from '../data/route.js';
import { Choice } from './fields.js';

const MINUTES = { '5m': 5, '1h': 60, '24h': 1440, '7d': 10_080, '30d': 43_200 };

export type Period = keyof typeof MINUTES;

export const periodIn = (param: string | undefined, otherwise: Period): Period =>
  param && Object.hasOwn(MINUTES, param) ? (param as Period) : otherwise;

export const startOf = (period: Period): string => new Date(Date.now() - MINUTES[period] * 60_000).toISOString();

export const PeriodChoice = ({ value, shortest = '5m' }: { value: Period; shortest?: Period }): VNode => (
  <Choice
    label="Period"
    value={value}
    options={Object.entries(MINUTES)
      .filter(([, minutes]) => minutes >= MINUTES[shortest])
      .map(([period]) => [period, period])}
    onChange={(period) => setParams({ period })}
  />
);
