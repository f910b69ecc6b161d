import type { AST } from '@eslint-community/regexpp';

/** A few milliseconds of backtracking, in a worst case that real input does not come near. */
const SAFE_STEPS = 2_000_000;

/** The length up to which no text can make the built-in engine slow on this pattern. */
export function safeLength(alternatives: readonly AST.Alternative[]): number {
  let safe = -1;
  for (let length = 8; length * ways(alternatives, length) <= SAFE_STEPS; length *= 2) safe = length;
  return safe;
}

/** An upper bound on the ways that a backtracking engine can try to match from one position. */
const ways = (alternatives: readonly AST.Alternative[], length: number): number =>
  alternatives.reduce(
    (sum, { elements }) => sum + elements.reduce((product, element) => product * waysOf(element, length), 1),
    0,
  );

function waysOf(element: AST.Element, length: number): number {
  if (element.type === 'Backreference') return length;
  if (element.type !== 'Quantifier') return 'alternatives' in element ? ways(element.alternatives, length) : 1;
  const repeats = Math.min(element.max, element.min + length);
  return (repeats + 1) * waysOf(element.element, length) ** repeats;
}
