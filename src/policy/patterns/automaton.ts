import type { AST } from '@eslint-community/regexpp';
import { Alphabet } from './alphabet.js';
import type { Budget } from './budget.js';
import { Nfa, type NfaNode, type Reading } from './nfa.js';

/** The cache is dropped past this many entries, which bounds its memory. */
const MAX_CACHED = 5000;
/** Building states is charged by the node and not by the clock, so that a busy machine gives the same verdicts. */
const MS_PER_NODE = 0.0001;
const NODES_PER_STATE = 8;

/** The nodes reached after some text. What follows from them depends on which assertions hold there. */
interface State {
  readonly nodes: readonly number[];
  readonly under: (Closure | undefined)[];
}

interface Closure {
  readonly accepts: boolean;
  readonly consumers: readonly NfaNode[];
  readonly after: (State | undefined)[];
}

/** Flips `bit` in the word of each position where something holds. */
type Marker = (text: string, marks: Uint16Array, bit: number, budget: Budget) => void;

/**
 * Matches in time linear in the text, with a DFA that is built as it is needed.
 *
 * RE2 would do, but it has no lookahead, on which most Intutic rules rest. Here each assertion is settled for every
 * position in a pass of its own (a lookahead by reading the text backward), and is then just a bit to look up.
 */
export class Automaton {
  private readonly nfa: Nfa;
  private readonly alphabet: Alphabet;
  private readonly markers: readonly Marker[];
  private readonly states = new Map<string, State>();
  private cached = 0;

  /** Throws `NeedsBacktracking` for a pattern that no automaton can match. */
  constructor(
    alternatives: readonly AST.Alternative[],
    private readonly reading: Reading,
  ) {
    this.nfa = new Nfa(alternatives, reading);
    this.alphabet = new Alphabet([...this.nfa.tests.values()]);
    this.markers = this.nfa.assertions.map((assertion) => markerOf(assertion, reading.dotAll));
  }

  /** Calls `found` with each position where a match ends, until it returns true. */
  scan(text: string, budget: Budget, found: (position: number) => boolean): boolean {
    const holding = this.assertionsIn(text, budget);
    const { backward } = this.reading;
    const [end, step] = backward ? [0, -1] : [text.length, 1];
    let state = this.stateOf([]);
    for (let at = text.length - end; ; at += step) {
      const holds = holding[at] ?? 0;
      const closure = (state.under[holds] ??= this.close(state, holds, budget));
      if (closure.accepts && found(at)) return true;
      if (at === end) return false;
      const code = text.charCodeAt(backward ? at - 1 : at);
      state = closure.after[this.alphabet.symbolOf(code)] ??= this.advance(closure, code, budget);
    }
  }

  private assertionsIn(text: string, budget: Budget): Uint16Array {
    const negated = this.nfa.assertions.reduce(
      (bits, assertion, index) => ('negate' in assertion && assertion.negate ? bits | (1 << index) : bits),
      0,
    );
    const marks = new Uint16Array(text.length + 1).fill(negated);
    this.markers.forEach((mark, index) => mark(text, marks, 1 << index, budget));
    return marks;
  }

  private close(state: State, holds: number, budget: Budget): Closure {
    // A match may begin anywhere, so the start is always among the nodes reached.
    const reached = new Set(state.nodes).add(this.nfa.start);
    const consumers: NfaNode[] = [];
    for (const index of reached) {
      const node = this.nfa.nodes[index] as NfaNode;
      if (node.takes) consumers.push(node);
      else if (node.needs === undefined || node.needs & holds) for (const next of node.next) reached.add(next);
    }
    this.charge(reached.size, budget);
    return { accepts: reached.has(Nfa.ACCEPT), consumers, after: [] };
  }

  private advance({ consumers }: Closure, code: number, budget: Budget): State {
    this.charge(consumers.length, budget);
    const reached = new Set<number>();
    for (const { takes, next } of consumers) if (takes?.(code)) reached.add(next[0] as number);
    return this.stateOf([...reached].sort((a, b) => a - b));
  }

  private stateOf(nodes: readonly number[]): State {
    const key = nodes.join();
    const state = this.states.get(key) ?? { nodes, under: [] };
    this.states.set(key, state);
    return state;
  }

  private charge(nodes: number, budget: Budget): void {
    budget.spend((nodes + NODES_PER_STATE) * MS_PER_NODE);
    if (++this.cached < MAX_CACHED) return;
    this.states.clear();
    this.cached = 0;
  }
}

const WORD_CHARACTERS = Uint8Array.from({ length: 128 }, (_, code) => Number(/\w/.test(String.fromCharCode(code))));

function flip(marks: Uint16Array, at: number, bit: number): false {
  marks[at] = (marks[at] ?? 0) ^ bit;
  return false;
}

function markWordEdges(text: string, marks: Uint16Array, bit: number): void {
  let inWord = false;
  for (let at = 0; at < text.length; at++) {
    if ((WORD_CHARACTERS[text.charCodeAt(at)] === 1) === inWord) continue;
    flip(marks, at, bit);
    inWord = !inWord;
  }
  if (inWord) flip(marks, text.length, bit);
}

function markerOf(assertion: AST.Assertion, dotAll: boolean): Marker {
  switch (assertion.kind) {
    case 'start':
      return (_text, marks, bit) => flip(marks, 0, bit);
    case 'end':
      return (text, marks, bit) => flip(marks, text.length, bit);
    case 'word':
      return markWordEdges;
    case 'lookahead':
    case 'lookbehind': {
      const inner = new Automaton(assertion.alternatives, { backward: assertion.kind === 'lookahead', dotAll });
      return (text, marks, bit, budget) => inner.scan(text, budget, (at) => flip(marks, at, bit));
    }
  }
}
