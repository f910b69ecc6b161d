import { type AST, RegExpParser } from '@eslint-community/regexpp';
import { messageOf } from '../../errors.js';
import { Automaton } from './automaton.js';
import type { Budget } from './budget.js';
import { safeLength } from './cost.js';
import { type AnyOf, requiredLiterals } from './literals.js';
import { NeedsBacktracking } from './nfa.js';

const MAX_PATTERN_LENGTH = 16_384;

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
 * one to an automaton. Only a pattern that no automaton can match runs under the budget's deadline.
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
    const native = new RegExp(this.source, dotAll ? 's' : '');
    const safe = safeLength(parsePattern(this.source));
    let guarded: Search | undefined;
    return (text, budget) => {
      if (text.length <= safe) return native.test(text);
      if (!this.literals.every((anyOf) => anyOf.some((literal) => text.includes(literal)))) return false;
      return (guarded ??= guardedSearch(this.source, native))(text, budget);
    };
  }
}

function guardedSearch(source: string, native: RegExp): Search {
  try {
    const automaton = new Automaton(parsePattern(source), { backward: false, dotAll: native.dotAll });
    return (text, budget) => automaton.scan(text, budget, () => true);
  } catch (error) {
    if (!(error instanceof NeedsBacktracking)) throw error;
    return (text, budget) => budget.run(() => native.test(text));
  }
}
