import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { compact, count, timestamp } from '../format.js';
import { coloursChanged } from '../theme.js';
import type { Tone } from './labels.js';

const HEIGHT = 150;

export interface Series<Point> {
  readonly label: string;
  readonly tone: Tone;
  readonly value: (point: Point) => number;
}

interface Props<Point> {
  readonly label: string;
  readonly points: readonly Point[];
  readonly stepMs: number;
  /** Stacked from the bottom up. */
  readonly series: readonly Series<Point>[];
  /** For amounts that are not whole numbers. */
  readonly format?: (value: number) => string;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** A stack is drawn as running totals, the tallest first, so that each bar covers the foot of the one before. */
const stacked = <Point extends { at: string }>({ points, series }: Props<Point>): uPlot.AlignedData => [
  points.map(({ at }) => new Date(at).getTime()),
  ...series
    .map((_, top) => points.map((point) => sum(series.slice(0, top + 1).map(({ value }) => value(point)))))
    .reverse(),
];

function options(figure: HTMLElement, { stepMs, format }: Pick<Props<never>, 'stepMs' | 'format'>): uPlot.Options {
  const style = (): CSSStyleDeclaration => getComputedStyle(figure);
  const axis = { stroke: () => style().color, font: `11px ${style().fontFamily}`, ticks: { show: false } };
  const swatches = [...figure.querySelectorAll('.swatch')].reverse();
  const paths = uPlot.paths.bars?.({ size: [0.72, 36] });
  const timeOf: Intl.DateTimeFormatOptions = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };
  const tick = (at: number, gapMs: number): string =>
    new Date(at).toLocaleString(
      undefined,
      gapMs >= 86_400_000
        ? { month: 'short', day: 'numeric' }
        : { ...timeOf, ...(gapMs < 60_000 && { second: '2-digit' }) },
    );
  return {
    width: figure.clientWidth,
    height: HEIGHT,
    ms: 1,
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false } },
    scales: {
      x: { range: (_plot, min, max) => [min - stepMs / 2, max + stepMs / 2] },
      y: { range: (_plot, _min, max) => [0, (max || 1) * 1.1] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 90,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, gap) => ticks.map((at) => tick(at, gap)),
      },
      {
        ...axis,
        size: 58,
        grid: { stroke: () => style().borderColor, width: 1 },
        values: (_plot, ticks) => ticks.map(format ?? ((value) => (Number.isInteger(value) ? compact(value) : ''))),
      },
    ],
    series: [
      {},
      ...swatches.map((swatch) => ({
        paths,
        width: 0,
        points: { show: false },
        fill: () => getComputedStyle(swatch).backgroundColor,
      })),
    ],
  };
}

/** Stacked bars over time. The legend gives the totals as text, or the values under the pointer. */
export function Chart<Point extends { at: string }>(props: Props<Point>): VNode {
  const { label, points, stepMs, series, format } = props;
  const figure = useRef<HTMLElement>(null);
  const canvas = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<number | null>();

  useLayoutEffect(() => {
    const hooks = { setCursor: [({ cursor }: uPlot) => setPointed(cursor.idx)] };
    const drawn = new uPlot({ ...options(figure.current!, props), hooks }, stacked(props), canvas.current!);
    const resizes = new ResizeObserver(() => drawn.setSize({ width: canvas.current!.clientWidth, height: HEIGHT }));
    resizes.observe(canvas.current!);
    const recolouring = coloursChanged.subscribe(() => drawn.setData(drawn.data));
    plot.current = drawn;
    return () => {
      recolouring.unsubscribe();
      resizes.disconnect();
      drawn.destroy();
    };
  }, [stepMs]);
  useEffect(() => plot.current?.setData(stacked(props)), [points]);

  const point = points[pointed ?? -1];
  return (
    <figure ref={figure} class="chart" aria-label={label}>
      <figcaption>
        {series.map(({ label, tone, value }) => (
          <span>
            <i class={`swatch ${tone}`} /> {label}{' '}
            <b>{(format ?? count)(point ? value(point) : sum(points.map(value)))}</b>
          </span>
        ))}
        {point && <span>at {timestamp(point.at)}</span>}
      </figcaption>
      <div ref={canvas} aria-hidden="true" />
    </figure>
  );
}
