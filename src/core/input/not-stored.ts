import type { Judgement } from '../../policy/judgement.js';
import { isObject, namesOf } from '../../policy/call.js';
import { neverStoredPaths, withPathsReplaced } from '../../policy/never-store.js';
import type { ToolCall } from '../call.js';

const NOT_STORED = '[NOT STORED]';
const SHORTEST = 3;
/** A path, an address, a host or a number: what a rule's reason may quote from an argument. */
const QUOTABLE = /[^\s"'`(),;]*[^\s"'`(),;.:]/g;

/** The call, marked with the `never_store` items in force. */
export const underNeverStore = (call: ToolCall, neverStore: readonly string[] | undefined): ToolCall =>
  neverStore ? { ...call, neverStore } : call;

/** Takes the arguments that must not be stored out of a call's masked copy, and gives them too. */
export function withoutUnstored(call: ToolCall, copy: unknown): { input: unknown; removed: unknown[] } {
  const removed: unknown[] = [];
  const paths = neverStoredPaths(call.neverStore ?? [], [...namesOf(call), ...(call.bareNames ?? [])]);
  return { input: withPathsReplaced(copy, paths, (value) => (removed.push(value), NOT_STORED)), removed };
}

const textsIn = (value: unknown): string[] =>
  isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(textsIn) : [String(value)];

/** A judgement whose reasons quote nothing of what was removed. */
export function withoutQuotes<Judged extends Judgement>(judged: Judged, removed: readonly unknown[]): Judged {
  const texts = textsIn(removed).filter((text) => text.length >= SHORTEST);
  if (texts.length === 0) return judged;
  const all = texts.join('\n').toLowerCase();
  const isQuote = (word: string): boolean =>
    word.length >= SHORTEST && /[\d./@\\_-]/.test(word) && all.includes(word.toLowerCase());
  const cleaned = (reason: string): string =>
    texts
      .reduce((rest, text) => rest.replaceAll(text, NOT_STORED), reason)
      .replace(QUOTABLE, (word) => (isQuote(word) ? NOT_STORED : word));
  const note = <Note extends { reason: string }>(each: Note): Note => ({ ...each, reason: cleaned(each.reason) });
  const { reason, warnings, shadow } = judged;
  return {
    ...judged,
    ...(reason !== undefined && { reason: cleaned(reason) }),
    ...(warnings && { warnings: warnings.map(note) }),
    ...(shadow && { shadow: shadow.map(note) }),
  };
}
