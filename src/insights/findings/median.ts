/** The newest values of a series, in the order they came and in order of size. */
export interface Sample {
  readonly recent: number[];
  readonly sorted: number[];
}

const MOST = 101;
const FEWEST = 10;

export const emptySample = (): Sample => ({ recent: [], sorted: [] });

export function include({ recent, sorted }: Sample, value: number): void {
  if (recent.push(value) > MOST) sorted.splice(sorted.indexOf(recent.shift()!), 1);
  const above = sorted.findIndex((other) => other > value);
  sorted.splice(above < 0 ? sorted.length : above, 0, value);
}

export function medianOf({ sorted }: Sample = emptySample()): number | undefined {
  if (sorted.length < FEWEST) return undefined;
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
