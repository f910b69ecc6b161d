const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

// Upper case is refused: `1M` could be a minute or a month.
const SPAN = /^(\d+(\.\d+)?[smhdw])+$/;

/** The milliseconds of a length of time such as `24h` or `1h30m`, or undefined if the text is none. */
export function spanMs(text: string): number | undefined {
  if (!SPAN.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+)(\D)/g)];
  return Math.round(parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? NaN), 0));
}
