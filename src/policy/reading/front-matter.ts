import { KINDS } from '../rules/kinds.js';
import type { Entry } from './entry.js';
import { isKey } from './keys.js';
import type { Report } from './problem.js';

export interface FrontMatter {
  /** False for a file of prose alone. */
  readonly present: boolean;
  readonly entries: readonly Entry[];
  readonly prose: string;
}

const KEY = /^["']?([\p{L}_][\p{L}\p{N}_ -]*?)["']?\s*:(.*)$/su;
const ITEM = /^-(?:\s+(.*))?$/s;
const BLOCK_SCALAR = /^[>|][+-]?$/;
const TITLE_RULE = /^(?:#+\s*|title\s*:\s*["']?)?((?:BLOCK|REQUIRE_APPROVAL|WARN):\S.*)/;

/**
 * Front matter is lines and not YAML: a regex needs no quoting, and a key may be repeated.
 * YAML's ways of writing a list or a long value are read all the same.
 */
export function readFrontMatter(text: string, report: Report): FrontMatter {
  // Text pasted from a web page has spaces and accents that look the same as typed ones, and would match nothing.
  const lines = text
    .normalize()
    .replaceAll('\u00a0', ' ')
    .split(/\r\n|[\r\n]/);
  const first = lines.findIndex((line) => line.trim() !== '');
  if (!/^\s*---+\s*$/.test(lines[first] ?? '')) {
    return { present: false, entries: strayRules(lines, 0, true, report), prose: text.trim() };
  }
  const fence = lines.findIndex((line, index) => index > first && /^\s*---/.test(line));
  if (fence < 0) report.error(first + 1, 'The front matter is never closed. End it with a line of "---".');
  const end = fence < 0 ? lines.length : fence;
  const entries = readEntries(lines.slice(0, end), first + 1, report);
  const hasRules = entries.some(
    ({ key, values }) => KINDS.has(key) && (key !== 'title' || TITLE_RULE.test(values[0]?.text ?? '')),
  );
  return {
    present: true,
    entries: [...entries, ...strayRules(lines, end + 1, !hasRules, report)],
    prose: lines
      .slice(end + 1)
      .join('\n')
      .trim(),
  };
}

function readEntries(lines: readonly string[], from: number, report: Report): Entry[] {
  const entries: Entry[] = [];
  let inBlockScalar = false;
  for (const [index, raw] of lines.entries()) {
    const text = raw.trim();
    if (index < from || text === '' || text.startsWith('#')) continue;
    const line = index + 1;
    const indent = raw.length - raw.trimStart().length;
    const previous = entries.at(-1);
    const nested = previous !== undefined && (indent > previous.indent || text === ']');
    inBlockScalar &&= nested;
    const item = inBlockScalar ? null : ITEM.exec(text);
    const [, word, rest = ''] = (inBlockScalar ? null : KEY.exec(text)) ?? [];
    const key = word?.toLowerCase();

    if (item && previous) {
      previous.values.push({ text: item[1] ?? '', line });
    } else if (key !== undefined && (!nested || isKey(key) || /^[\w-]+:(?:\s|$)/.test(text))) {
      inBlockScalar = BLOCK_SCALAR.test(rest.trim());
      entries.push({ key, line, indent, values: inBlockScalar || !rest.trim() ? [] : [{ text: rest.trim(), line }] });
    } else if (nested) {
      const start = previous.values.pop();
      previous.values.push(start ? { ...start, text: `${start.text}\n${text}` } : { text, line });
    } else {
      report.error(line, `Expected "key: value", and found "${text.slice(0, 80)}".`);
    }
  }
  return entries;
}

/** Reports rules that stand outside the front matter and outside any code block, where they would do nothing. */
function strayRules(lines: readonly string[], from: number, titlesToo: boolean, report: Report): Entry[] {
  const strays: Entry[] = [];
  let inCode = false;
  for (const [index, text] of lines.entries()) {
    if (index < from) continue;
    if (/^\s*(?:```|~~~)/.test(text)) inCode = !inCode;
    const title = titlesToo || /^title/.test(text) ? TITLE_RULE.exec(text)?.[1] : undefined;
    const [, word = '', rest = ''] = KEY.exec(text) ?? [];
    const key = title ? 'title' : word.toLowerCase();
    if (inCode || !(KINDS.has(key) || key === 'packs') || (key === 'title' && !title)) continue;
    const line = index + 1;
    report.error(
      line,
      `This rule would do nothing here. Put it after "${key}:" between two lines of "---" at the top of the file, or in a code block if it is an example.`,
    );
    strays.push({ key, line, indent: 0, values: [{ text: title ?? rest.trim(), line }], guessed: true });
  }
  return strays;
}
