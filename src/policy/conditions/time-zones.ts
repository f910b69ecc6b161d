import { LRUCache } from 'lru-cache';

const DAY_MS = 86_400_000;
const OFFSET = /([+-])([01]\d):([0-5]\d)(?::(\d\d))?$/;
/** `BST` is Bangladesh to the system, and `EST` has no summer time. */
const ABBREVIATION = /^(?!UTC|GMT|[CEW]ET)[a-z]{3}$/i;

const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod(timeZone) {
    try {
      if (ABBREVIATION.test(timeZone)) throw new RangeError('It is ambiguous.');
      return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    } catch (cause) {
      throw new Error(`"${timeZone}" is not a time zone. Write one such as "Europe/Berlin" or "+02:00".`, { cause });
    }
  },
});

/** The time whose UTC fields are what clocks show in a zone. The machine's own zone plays no part. */
export function wallClock(time: Date, zone: string): Date {
  const offset = OFFSET.exec(zone)?.index === 0 ? zone : formats.memo(zone).format(time);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(offset) ?? [];
  const ms = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return new Date(time.getTime() + (sign === '-' ? -ms : ms));
}

/** CEL's parts of a timestamp. */
export const TIME_PARTS: Readonly<Record<string, (time: Date) => number>> = {
  getFullYear: (time) => time.getUTCFullYear(),
  getMonth: (time) => time.getUTCMonth(),
  getDate: (time) => time.getUTCDate(),
  getDayOfMonth: (time) => time.getUTCDate() - 1,
  getDayOfWeek: (time) => time.getUTCDay(),
  getDayOfYear: (time) => Math.floor((time.getTime() - Date.UTC(time.getUTCFullYear())) / DAY_MS),
  getHours: (time) => time.getUTCHours(),
  getMinutes: (time) => time.getUTCMinutes(),
  getSeconds: (time) => time.getUTCSeconds(),
  getMilliseconds: (time) => time.getUTCMilliseconds(),
};
