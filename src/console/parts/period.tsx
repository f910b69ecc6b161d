import type { VNode } from 'preact';
import { isDay, type Period, PRESETS, utcDay } from '../data/period.js';
import { setParams } from '../data/route.js';
import { Select } from './fields.js';

const DAYS = 'days';

const choose = (params: Period['params']): void =>
  setParams({ period: undefined, from: undefined, to: undefined, page: undefined, ...params });

const Day = ({ label, value, onChange }: { label: string; value: string; onChange: (day: string) => void }): VNode => (
  <input
    type="date"
    aria-label={label}
    value={value}
    onChange={({ currentTarget: { value: day } }) => isDay(day) && onChange(day)}
  />
);

/** Moving one day past the other takes the other along, so the period is never back to front. */
export function PeriodPicker({ of: { params, choices, isStandIn } }: { of: Period }): VNode {
  const { period = DAYS, from, to } = params;
  return (
    <div class="tools period">
      {isStandIn && (
        <span class="notice wait" role="status">
          The link names no valid period, so this one is shown.
        </span>
      )}
      <Select
        label="Period"
        value={period}
        options={[...choices.map((preset) => [preset, PRESETS[preset][0]] as const), [DAYS, 'Chosen days (UTC)']]}
        onChange={(value) =>
          choose(
            value === DAYS ? { from: utcDay(6), to: utcDay() } : { period: choices.find((each) => each === value) },
          )
        }
      />
      {from && to && (
        <span class="tools">
          <Day label="First day" value={from} onChange={(day) => choose({ from: day, to: day > to ? day : to })} />
          to
          <Day label="Last day" value={to} onChange={(day) => choose({ from: day < from ? day : from, to: day })} />
        </span>
      )}
    </div>
  );
}
