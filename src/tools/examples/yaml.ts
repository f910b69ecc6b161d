import { isNumber } from 'lossless-json';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import type { z } from 'zod';
import { messageOf } from '../../util/errors.js';
import type { Report } from '../../policy/reading/problem.js';
import { parseNumber } from '../../util/json.js';

/** Far more than a file of examples needs, and far less than aliases that multiply each other reach. */
const MAX_ALIASES = 10_000;

/** Shell lines are full of what YAML takes for syntax. */
const QUOTING_FAULTS = new Set(['BLOCK_AS_IMPLICIT_KEY', 'BAD_SCALAR_START', 'TAG_RESOLVE_FAILED', 'UNEXPECTED_TOKEN']);

const QUOTE_IT = 'If this is a command, put all of it in single quotes.';

export interface Read<Value> {
  readonly value: Value;
  lineOf(path: readonly PropertyKey[]): number;
}

/** Where a path leads, or as near as it gets: a field that is missing is reported at its map. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let place = node;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    place = pair?.key ?? node ?? place;
  }
  return (isNode(place) ? place.range?.[0] : undefined) ?? 0;
}

/** Valid YAML can still lose part of a shell line: a leading `!`, or all that follows a quoted ` #`. */
function offsetsOfCutText(document: Document): number[] {
  const offsets: number[] = [];
  visit(document, {
    Scalar(_, { tag, type, comment, source = '', range }) {
      const quoteIsOpen = /(?:^|[\s=])["']/.test(source.replace(/"[^"]*"|'[^']*'/g, 'x'));
      if (tag === '!' || (type === 'PLAIN' && comment && quoteIsOpen)) offsets.push(range?.[0] ?? 0);
    },
  });
  return offsets;
}

/** The library would round a long number, such as an id. */
function keepDigits(document: Document): void {
  visit(document, {
    Scalar(place, node) {
      const { value, source = '' } = node;
      if (place !== 'key' && typeof value === 'number' && isNumber(source)) node.value = parseNumber(source);
    },
  });
}

/** The documents of a YAML or JSON text that fit a schema. Every fault goes to the report, with its line. */
export function readYaml<Value>(saved: string, schema: z.ZodType<Value>, report: Report): Read<Value>[] {
  // The library does not end a line at a lone CR, so one comment would swallow the file.
  const text = saved.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;

  return parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false }).flatMap((document) => {
    const lineOf = (path: readonly PropertyKey[]): number => lineAt(offsetOf(document, path));
    // Whatever follows the first fault of syntax is usually its echo.
    const [fault] = [...document.errors, ...document.warnings];
    if (fault) {
      const line = lineAt(fault.pos[0]);
      const hasTab = text[lineCounter.lineStarts[line - 1] ?? 0] === '\t';
      const hint = hasTab ? ' YAML is indented with spaces.' : QUOTING_FAULTS.has(fault.code) ? ` ${QUOTE_IT}` : '';
      report.error(line, `${fault.message}.${hint}`);
      return [];
    }
    for (const offset of offsetsOfCutText(document)) {
      report.error(lineAt(offset), `YAML would drop part of this value. ${QUOTE_IT}`);
    }
    keepDigits(document);
    let plain: unknown;
    try {
      plain = document.toJS({ maxAliasCount: MAX_ALIASES });
    } catch (error) {
      report.error(lineOf([]), `${messageOf(error)}.`);
    }
    if (plain === null || plain === undefined) return [];

    const result = schema.safeParse(plain);
    for (const { path, message } of result.error?.issues ?? []) {
      const field = path.at(-1);
      report.error(lineOf(path), typeof field === 'string' ? `${field}: ${message}` : message);
    }
    return result.success ? { value: result.data, lineOf } : [];
  });
}
