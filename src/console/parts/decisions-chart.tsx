import type { VNode } from 'preact';
import type { Stats } from '../../service/api/replies.js';
import { Chart, type Series } from './chart.js';

const SERIES: Series<Stats['data'][number]>[] = [
  { label: 'Allowed', tone: 'good', value: ({ allow }) => allow },
  { label: 'Held', tone: 'wait', value: ({ hold }) => hold },
  { label: 'Denied', tone: 'bad', value: ({ deny }) => deny },
];

export const DecisionsChart = ({ points, stepMs }: { points: Stats['data']; stepMs: number }): VNode => (
  <Chart label="Decisions over time" points={points} stepMs={stepMs} series={SERIES} />
);
