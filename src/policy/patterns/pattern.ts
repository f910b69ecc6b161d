import { type AST, RegExpParser } from '@eslint-community/regexpp';
import { messageOf } from '../../util/errors.js';
import { Automaton } from './automaton.js';
import { Budget, OutOfTime } from './budget.js';
import { safeLength } from './cost.js';
import { asLiteralSearch } from './generated.js';
import { type AnyOf, requiredLiterals } from './literals.js';
import { NeedsBacktracking } from './nfa.js';

const MAX_PATTERN_LENGTH = 16_384;
const STATE_BUILDING_MS = 15;

// A fixed edition, so that a rule means the same on every version of Node.
const parser = new RegExpParser({ ecmaVersion: 2024 });

export function parsePattern(source: string): AST.Alternative[] {
  if (source.length > MAX_PATTERN_LENGTH) throw new Error(`it is longer than ${MAX_PATTERN_LENGTH} characters`);
  try {
    return parser.parsePattern(source).alternatives;
  } catch (error) {
    const fault = messageOf(error).split(': ').at(-1) ?? '';
    const hint = /\(\?[a-z]+[:)]/.test(source) ? ' (patterns take no flags; write [Dd]rop for either case)' : '';
    throw new Error(fault.toLowerCase() + hint, { cause: error });
  }
}

type Search = (text: string, budget: Budget) => boolean;

/**
 * A JavaScript regex that no input can stall. A text too short to be slow goes to the built-in engine, and a longer
 * one to an automaton. Only what an automaton cannot match runs under the budget's deadline.
 */
export class Pattern {
  readonly literals: readonly AnyOf[];
  private plain?: Search;
  private dotAll?: Search;

  /** Throws if `source` is no regex. Engines are built on first use, since most rules of a large set never get that far. */
  constructor(readonly source: string) {
    this.literals = requiredLiterals(parsePattern(source));
  }

  /** Throws `OutOfTime` if the budget runs out. */
  test(text: string, budget: Budget, dotAll = false): boolean {
    const search = dotAll ? (this.dotAll ??= this.searcher(true)) : (this.plain ??= this.searcher(false));
    return search(text, budget);
  }

  private searcher(dotAll: boolean): Search {
    const alternatives = parsePattern(this.source);
    const literalSearch = asLiteralSearch(alternatives);
    if (literalSearch) return literalSearch;
    const native = new RegExp(this.source, dotAll ? 's' : '');
    const safe = safeLength(alternatives);
    let guarded: Search | undefined;
    return (text, budget) => {
      if (text.length <= safe) return native.test(text);
      if (!this.literals.every((anyOf) => anyOf.some((literal) => text.includes(literal)))) return false;
      return (guarded ??= guardedSearch(this.source, native))(text, budget);
    };
  }
}

function guardedSearch(source: string, native: RegExp): Search {
  const backtrack: Search = (text, budget) => budget.run(() => native.test(text));
  let automaton: Automaton;
  try {
    automaton = new Automaton(parsePattern(source), { backward: false, dotAll: native.dotAll });
  } catch (error) {
    if (error instanceof NeedsBacktracking) return backtrack;
    throw error;
  }
  return (text, budget) => {
    try {
      return automaton.scan(text, new Budget(STATE_BUILDING_MS, budget), () => true);
    } catch (error) {
      // Counted repeats such as `a.{0,200}b` can have too many states, and those are what backtracking is good at.
      if (error instanceof OutOfTime) return backtrack(text, budget);
      throw error;
    }
  };
}
