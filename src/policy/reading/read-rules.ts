import { messageOf } from '../../util/errors.js';
import { BrokenRule, type Check, type Tuning } from '../rules/check.js';
import { type Kind, KINDS } from '../rules/kinds.js';
import { isTitleRule } from '../rules/title-rule.js';
import type { Fields } from './fields.js';
import type { Entry } from './entry.js';
import { textOf, wordOf } from './values.js';

/** A rule as its line gives it. */
export interface WrittenRule {
  readonly key: string;
  readonly text: string;
  readonly line: number;
  readonly check: Check;
  readonly standIn: boolean;
}

/** A file's rules, in the order of its lines. */
export function readRules(fields: Fields, tuning: Tuning): WrittenRule[] {
  return [...KINDS]
    .flatMap(([key, kind]) => {
      const entries = fields.all(key);
      for (const { line, values } of entries) {
        // An empty list of harnesses is upstream's way to allow all. Any other is more likely a line left unfinished.
        if (key !== 'allow_harnesses' && values.every((value) => wordOf(value) === ''))
          fields.report.error(line, `${key}: It has no value.`);
      }
      return kind.each === 'file'
        ? ruleOfFile(key, kind, fields, tuning)
        : entries.flatMap((entry) => rulesOfEntry(entry, kind, fields, tuning));
    })
    .sort((a, b) => a.line - b.line);
}

/** These still make a rule when none of their items can be read. */
const STRICTEST_WHEN_EMPTY = new Set(['allow_tools', 'allow_hosts', 'sql_guard']);

function ruleOfFile(key: string, kind: Kind & { each: 'file' }, fields: Fields, tuning: Tuning): WrittenRule[] {
  const [first] = fields.all(key);
  const items = fields.list(key, (text) => kind.item(text)).map(({ value }) => value);
  if (!first || (items.length === 0 && (!STRICTEST_WHEN_EMPTY.has(key) || first.values.length === 0))) return [];
  return [{ key, text: items.join(', '), line: first.line, check: kind.rule(items, tuning), standIn: false }];
}

function rulesOfEntry(
  entry: Entry,
  kind: Kind & { each: 'line' | 'item' },
  fields: Fields,
  tuning: Tuning,
): WrittenRule[] {
  const { key, values, guessed = false } = entry;
  const written =
    kind.each === 'item' ? fields.items(entry) : values.map((value) => ({ ...value, text: textOf(value) }));
  return written
    .filter(({ text }) => key !== 'title' || isTitleRule(text))
    .flatMap(({ text, line }) => {
      try {
        return [{ key, text, line, check: kind.rule(text, tuning), standIn: guessed }];
      } catch (error) {
        fields.report.error(line, `${key}: ${messageOf(error)}`);
        return error instanceof BrokenRule ? [{ key, text, line, check: error.standIn, standIn: true }] : [];
      }
    });
}
