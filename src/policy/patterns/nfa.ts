import type { AST } from '@eslint-community/regexpp';
import type { CharacterTest } from './alphabet.js';

const MAX_NODES = 10_000;
/** Each assertion takes one bit of a 16-bit word. */
const MAX_ASSERTIONS = 16;

export interface NfaNode {
  /** Present on a node that consumes a character. */
  readonly takes?: CharacterTest;
  /** Present on a node that can be passed only where the assertion with this bit holds. */
  readonly needs?: number;
  readonly next: number[];
}

export interface Reading {
  readonly backward: boolean;
  readonly dotAll: boolean;
}

/** The pattern has a backreference, or is too large to unroll. */
export class NeedsBacktracking extends Error {}

/** Thompson's construction. Nodes are named by their index, and the first one accepts. */
export class Nfa {
  static readonly ACCEPT = 0;
  readonly nodes: NfaNode[] = [{ next: [] }];
  readonly assertions: AST.Assertion[] = [];
  /** By a character's code or a class's source. */
  readonly tests = new Map<number | string, CharacterTest>();
  readonly start: number;

  constructor(
    alternatives: readonly AST.Alternative[],
    private readonly reading: Reading,
  ) {
    this.start = this.either(alternatives, Nfa.ACCEPT);
  }

  private add(node: NfaNode): number {
    if (this.nodes.length >= MAX_NODES) throw new NeedsBacktracking();
    return this.nodes.push(node) - 1;
  }

  private either(alternatives: readonly AST.Alternative[], then: number): number {
    const next = alternatives.map(({ elements }) =>
      (this.reading.backward ? elements : elements.toReversed()).reduce((rest, one) => this.element(one, rest), then),
    );
    return this.add({ next });
  }

  private element(element: AST.Element, then: number): number {
    switch (element.type) {
      case 'Character':
      case 'CharacterClass':
      case 'CharacterSet':
        return this.add({ takes: this.testOf(element), next: [then] });
      case 'Group':
      case 'CapturingGroup':
        return this.either(element.alternatives, then);
      case 'Quantifier':
        return this.repeat(element, then);
      case 'Assertion':
        return this.add({ needs: this.bitOf(element), next: [then] });
      default:
        throw new NeedsBacktracking();
    }
  }

  private repeat({ element, min, max }: AST.Quantifier, then: number): number {
    let entry = then;
    if (max === Infinity) {
      const loop: NfaNode = { next: [then] };
      entry = this.add(loop);
      loop.next.push(this.element(element, entry));
    } else {
      for (let count = min; count < max; count++) entry = this.add({ next: [then, this.element(element, entry)] });
    }
    for (let count = 0; count < min; count++) entry = this.element(element, entry);
    return entry;
  }

  private testOf(element: AST.Character | AST.CharacterClass | AST.CharacterSet): CharacterTest {
    const key = element.type === 'Character' ? element.value : element.raw;
    const test = this.tests.get(key) ?? characterTest(key, this.reading.dotAll);
    this.tests.set(key, test);
    return test;
  }

  private bitOf(assertion: AST.Assertion): number {
    const known = this.assertions.findIndex(({ raw }) => raw === assertion.raw);
    const index = known >= 0 ? known : this.assertions.push(assertion) - 1;
    if (index >= MAX_ASSERTIONS) throw new NeedsBacktracking();
    return 1 << index;
  }
}

function characterTest(codeOrClass: number | string, dotAll: boolean): CharacterTest {
  if (typeof codeOrClass === 'number') return (code) => code === codeOrClass;
  // The built-in engine says what a class holds, so `\s` and `.` mean exactly what they do in JavaScript.
  const set = new RegExp(codeOrClass, dotAll ? 's' : '');
  return (code) => set.test(String.fromCharCode(code));
}
