import type { AST } from '@eslint-community/regexpp';

/** Strings of which a text must hold at least one. */
export type AnyOf = readonly string[];

export const shortest = (literals: AnyOf): number =>
  literals.reduce((least, { length }) => Math.min(least, length), Infinity);

/** What a text must hold for a pattern to match it: one string from each list. */
export function requiredLiterals(alternatives: readonly AST.Alternative[]): AnyOf[] {
  const branches = alternatives.map(({ elements }) => inSequence(elements));
  if (branches.length === 1) return branches.flat();
  if (branches.some((branch) => branch.length === 0)) return [];
  return [branches.flatMap((branch) => branch.reduce((best, next) => (shortest(next) > shortest(best) ? next : best)))];
}

function inSequence(elements: readonly AST.Element[]): AnyOf[] {
  const required: AnyOf[] = [];
  let run = '';
  for (const element of elements) {
    if (element.type === 'Character') {
      run += String.fromCharCode(element.value);
      continue;
    }
    if (run) required.push([run]);
    run = '';
    required.push(...inElement(element));
  }
  return run ? [...required, [run]] : required;
}

function inElement(element: AST.Element): AnyOf[] {
  if (element.type === 'Quantifier') return element.min > 0 ? inSequence([element.element]) : [];
  if ('negate' in element && element.negate) return [];
  return 'alternatives' in element ? requiredLiterals(element.alternatives) : [];
}
