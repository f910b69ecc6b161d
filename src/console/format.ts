const formatter = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat(undefined, options);
const WHOLE = formatter({ maximumFractionDigits: 0 });
const COMPACT = formatter({ notation: 'compact', maximumFractionDigits: 1 });
const CENTS = formatter({ style: 'currency', currency: 'USD' });
const SUB_CENT = formatter({ style: 'currency', currency: 'USD', maximumSignificantDigits: 2 });
const FINE = formatter({ style: 'currency', currency: 'USD', minimumFractionDigits: 4 });
const TIME: Intl.DateTimeFormatOptions = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };
const TODAY = new Intl.DateTimeFormat(undefined, { ...TIME, second: '2-digit' });
const EARLIER = new Intl.DateTimeFormat(undefined, { ...TIME, month: 'short', day: 'numeric' });

export const count = (value: number | null): string => (value === null ? 'unknown' : WHOLE.format(value));
export const compact = (value: number): string => COMPACT.format(value);
export const percent = (share: number): string => `${Math.round(share * 100)}%`;
export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/** A cost that nobody knows is never shown as zero, and nor is a small one. */
export const usd = (value: number | null): string =>
  value === null ? 'unknown' : (value > 0 && value < 0.01 ? SUB_CENT : CENTS).format(value);

/** For one request, in a column that lines up. */
export const fineUsd = (value: number | null): string =>
  value !== null && value >= 0.0001 ? FINE.format(value) : usd(value);

export function timestamp(at: string | number): string {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? TODAY : EARLIER).format(date);
}

/** For a document, which is read at another time and place. */
export const utcTime = (at: string): string => at.slice(0, 19).replace('T', ' ');

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))} s`;
  if (ms < 3_600_000) return `${Math.floor(ms / 60_000)} min`;
  return ms < 86_400_000 ? `${Math.floor(ms / 3_600_000)} h` : `${Math.floor(ms / 86_400_000)} d`;
}

/** `LOOP_DETECTED` becomes `Loop detected`. */
export const sentenceCase = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll('_', ' ');
