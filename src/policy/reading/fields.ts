import type { Entry, Value } from './entry.js';
import type { Report } from './problem.js';
import { itemsOf, wordOf } from './values.js';

export interface Located<T> {
  readonly value: T;
  readonly line: number;
}

/** A file's entries by key. A value that cannot be read is reported, and then counts as absent. */
export class Fields {
  constructor(
    readonly entries: readonly Entry[],
    readonly report: Report,
  ) {}

  all(key: string): Entry[] {
    return this.entries.filter((entry) => entry.key === key);
  }

  /** The value of a key that can have only one. */
  one<T>(key: string, read: (text: string) => T, textFrom = wordOf): T | undefined {
    const [entry, again] = this.all(key);
    if (!entry) return undefined;
    const [value, another] = entry.values;
    return this.report.attempt(key, (again ?? another ?? entry).line, () => {
      if (again ?? another) throw new Error('It is given twice. Keep one.');
      const text = value && textFrom(value);
      if (!text) throw new Error('It has no value.');
      return read(text);
    });
  }

  /** The items of a list, from every line with this key. */
  list<T>(key: string, read: (text: string) => T): Located<T>[] {
    return this.all(key)
      .flatMap((entry) => this.items(entry))
      .flatMap(({ text, line }) => this.report.attempt(key, line, () => ({ value: read(text), line })) ?? []);
  }

  items({ key, values }: Entry): Value[] {
    return values.flatMap(itemsOf).flatMap(({ text, line }) => {
      if (text.includes('\n')) this.report.error(line, `${key}: Put a comma between items, or "- " before each.`);
      return text.split('\n').map((part) => ({ text: part, line }));
    });
  }
}
