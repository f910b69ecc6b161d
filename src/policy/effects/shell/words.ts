import type { ArithmeticWord, Assignment, Redirection, Word as WordNode, WordPart } from 'unbash';
import type { Budget } from './budget.js';
import { beforeNul } from './control-characters.js';
import { PLACEHOLDER, type Word } from './reading.js';

/** Text, or one of the unquoted characters that drive brace expansion. */
type Piece = string | { readonly brace: string };

interface Draft {
  readonly pieces: Piece[];
  computed: boolean;
  splits: boolean;
}

const PLAIN = /^[^\\'"$`*?[{(<>]*$/;
const RANGE = /^\{(?:(-?\d+)\.\.(-?\d+)|([a-z])\.\.([a-z]))(?:\.\.-?\d+)?\}$/i;
const LONGEST_RANGE = 64;

/** Most words need no quote removal and hold no command, and asking the parser for their parts costs time. */
export const isPlain = (node: WordNode): boolean => PLAIN.test(node.text);

/** A tool may mend a script's CRLF line ends before it runs it, so they must not hide a line's last word. */
export const withoutReturn = (text: string): string =>
  text.length > 1 && text.endsWith('\r') ? text.slice(0, -1) : text;

/** The words that one written word becomes, after brace expansion and quote removal. */
export function expandWord(node: WordNode, budget: Budget): Word[] {
  if (!node.parts) return [{ text: node.value }];
  const { pieces, computed, splits } = draftOf(node.parts);
  if (pieces.every((piece) => typeof piece === 'string')) return [{ text: pieces.join(''), computed, splits }];
  const texts = expandBraces(pieces, budget);
  if (texts.length === 1) return [{ text: texts[0] ?? '', computed, splits }];
  for (const text of texts) budget.spendCharacters(text.length);
  return texts.filter((text) => text !== '').map((text) => ({ text, computed, splits }));
}

/** The text of a here-document or a here-string, where braces and globs mean nothing. */
export function expandText(parts: readonly WordPart[]): Word {
  const { pieces, computed } = draftOf(parts);
  return { text: pieces.map((piece) => (typeof piece === 'string' ? piece : piece.brace)).join(''), computed };
}

function draftOf(parts: readonly WordPart[]): Draft {
  const draft: Draft = { pieces: [], computed: false, splits: false };
  for (const part of parts) addPart(draft, part, false);
  return draft;
}

function addPart(draft: Draft, part: WordPart, quoted: boolean): void {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
      draft.pieces.push(part.value);
      return;
    case 'AnsiCQuoted':
      draft.pieces.push(beforeNul(part.value));
      return;
    case 'DoubleQuoted':
    case 'LocaleString':
      for (const child of part.parts) addPart(draft, child, true);
      return;
    case 'Glob':
    case 'ExtendedGlob':
      draft.pieces.push(part.text);
      draft.computed = draft.splits = true;
      return;
    case 'BraceExpansion':
      draft.pieces.push({ brace: '{' });
      if (!part.parts) addAlternatives(draft, listRange(part.text) ?? part.text.slice(1, -1));
      for (const child of part.parts ?? []) {
        if (child.type === 'Literal') addAlternatives(draft, child.text);
        else addPart(draft, child, false);
      }
      draft.pieces.push({ brace: '}' });
      return;
    default:
      draft.pieces.push(standIn(part));
      draft.computed = true;
      draft.splits ||= !quoted || part.text.includes('@');
  }
}

function standIn(part: WordPart): string {
  if (part.type === 'SimpleExpansion') return part.text;
  if (part.type !== 'ParameterExpansion' || part.prefix) return PLACEHOLDER;
  // `${HOME:?}` and `${HOME:-x}` are the home folder whenever there is one.
  const keepsValue = !part.operation || (part.operation.type === 'Default' && !part.operation.operator.endsWith('+'));
  return keepsValue ? `$${part.parameter}` : PLACEHOLDER;
}

function addAlternatives(draft: Draft, raw: string): void {
  for (const [piece] of raw.matchAll(/\\[^]|[{,}]|[^\\{,}]+/g)) {
    if (piece.startsWith('\\')) draft.pieces.push(piece === '\\\n' ? '' : piece.slice(1));
    else draft.pieces.push('{,}'.includes(piece) ? { brace: piece } : piece);
    if (/^[^\\]*[*?[]/.test(piece)) draft.computed = draft.splits = true;
  }
}

/** `{a..c}` as `a,b,c`. A long run of numbers is cut down to its start and its end. */
function listRange(text: string): string | undefined {
  const [, low, high, first, last] = RANGE.exec(text) ?? [];
  const from = first?.charCodeAt(0) ?? Number(low);
  const to = last?.charCodeAt(0) ?? Number(high);
  if (Number.isNaN(from)) return undefined;
  const length = Math.min(Math.abs(to - from), LONGEST_RANGE) || 1;
  const values = [...Array.from({ length }, (_, step) => from + step * Math.sign(to - from)), to];
  return values.map((value) => (first ? String.fromCharCode(value) : value)).join(',');
}

function expandBraces(pieces: readonly Piece[], budget: Budget): string[] {
  const open: { before: string[]; alternatives: string[][] }[] = [];
  let current = [''];
  for (const piece of pieces) {
    const group = open.at(-1);
    if (typeof piece === 'string' || (!group && piece.brace !== '{')) {
      const text = typeof piece === 'string' ? piece : piece.brace;
      budget.spendWords(current.length - 1);
      current = current.map((start) => start + text);
    } else if (!group || piece.brace === '{') {
      open.push({ before: current, alternatives: [] });
      current = [''];
    } else if (piece.brace === ',') {
      group.alternatives.push(current);
      current = [''];
    } else {
      open.pop();
      const ends = group.alternatives.length ? [...group.alternatives, current].flat() : current.map((t) => `{${t}}`);
      budget.spendWords(group.before.length * ends.length);
      current = group.before.flatMap((start) => ends.map((end) => start + end));
    }
  }
  return current;
}

/** The text of a redirection that holds no expansion. */
export function literalText(node: Redirection): string {
  if (node.type !== 'HereDoc') return node.target?.value ?? '';
  return node.delimiter?.quoted ? node.body.text : node.body.text.replace(/\\([$`\\])|\\\n/g, '$1');
}

export const assignmentText = ({ name, value }: Assignment): string =>
  `${name}=${value.type === 'Word' ? value.value : ''}`;

/** Quotes protect nothing in arithmetic, and the parser leaves very deep arithmetic as plain text. */
export const hidesSubstitution = ({ value, parts }: ArithmeticWord): boolean =>
  (parts?.filter(({ type }) => type === 'SingleQuoted') ?? [{ text: value }]).some(({ text }) => /\$\(|`/.test(text));
