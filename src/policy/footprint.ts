import { parseJson } from '../util/json.js';
import { isObject, type ToolInput } from './call.js';
import type { Declaration } from './effects/arguments/declared.js';
import type { CallTarget } from './effects/arguments/read-arguments.js';
import { Effects } from './effects/effects.js';
import type { Footprint } from './history.js';

/** A call is recorded right after it is judged, so history and the journal need not read it again. */
let lastJudged: Effects | undefined;
/** For a call that is recorded later, after the hook gate or a hold: what its arguments meant to the rules. */
const declaredWhenJudged = new WeakMap<ToolInput, readonly Declaration[]>();

/** Always read afresh, since a host may change an input and have it judged again. */
export function judgedEffects(call: CallTarget, toolArguments: readonly Declaration[]): Effects {
  if (toolArguments.length > 0) declaredWhenJudged.set(call.input, toolArguments);
  return (lastJudged = new Effects(call, toolArguments));
}

const isSameCall = (one: CallTarget, other: CallTarget): boolean =>
  one.input === other.input && one.tool === other.tool && one.server === other.server;

/** `toolArguments` is needed only for a call that was not judged. */
export function footprintOf(call: CallTarget, toolArguments?: readonly Declaration[]): Footprint {
  const { server, tool, alias, input } = call;
  const effects =
    lastJudged && isSameCall(lastJudged.call, call)
      ? lastJudged
      : new Effects(call, toolArguments ?? declaredWhenJudged.get(input));
  return { server, tool, alias, actions: effects.actions, writes: effects.changesFiles };
}

const MAX_NESTING = 8;
const EXIT_KEY = /^(?:exit|return)_?(?:code|status)$/i;
const FAILED_STATUS = /^(?:error|fail(?:ed|ure)?|timeout|timed_out|cancell?ed)$/i;
const FAILURE_TEXTS = [
  /^\s{0,8}(?:error|fatal)\b/i,
  /\bexit(?:ed)?(?: with)?[ _-]?(?:code|status)\W{1,4}0{0,3}[1-9]/i,
  /(?<![\w.])[1-9]\d{0,6} (?:tests? )?(?:failed|failing|failures?)\b/i,
  /^(?:--- )?FAIL(?:ED)?\b|^npm (?:ERR!|error)|^not ok \d|^. fail [1-9]|\bBUILD FAIL|^make.{0,8}: \*\*\*/m,
  // Codex and Claude Code answer so for a command that has not ended.
  /^(?:Process running with session ID|Script running with cell ID|Command running in background with ID)\b/m,
];

/**
 * Whether a tool's result, as text or as an object, reports success. Results have no common form, so this looks for
 * the usual signs of failure: an error flag, an exit code or a test runner's summary.
 */
export const succeeded = (result: unknown): boolean => !reportsFailure(result, MAX_NESTING);

function reportsFailure(result: unknown, depth: number): boolean {
  if (depth === 0) return false;
  const inner = (value: unknown): boolean => reportsFailure(value, depth - 1);
  if (result instanceof Error) return true;
  if (Array.isArray(result)) return result.some(inner);
  if (typeof result === 'string') {
    const parsed = /^\s*[[{]/.test(result) ? parseJson(result) : undefined;
    return parsed === undefined ? FAILURE_TEXTS.some((sign) => sign.test(result)) : inner(parsed);
  }
  if (!isObject(result)) return false;
  if (result.error || result.isError || result.is_error || result.ok === false || result.success === false) return true;
  if (typeof result.status === 'string' && FAILED_STATUS.test(result.status)) return true;
  // An exit code outranks whatever the program printed.
  const exit = Object.entries(result).find(([key]) => EXIT_KEY.test(key));
  return exit ? String(exit[1]) !== '0' : Object.values(result).some(inner);
}
