import type { AST } from '@eslint-community/regexpp';
import { parsePattern } from './pattern.js';

/** Why a pattern can never match an input's JSON, which starts with `{` and ends with `}`, if that is plain to see. */
export function whyNeverInJson(source: string): string | undefined {
  const faults = parsePattern(source).map(
    ({ elements }) =>
      anchoredWithin(elements) ??
      anchoredAwayFrom('start', '{', elements) ??
      anchoredAwayFrom('end', '}', elements.toReversed()),
  );
  return faults.includes(undefined) ? undefined : faults[0];
}

/** As in `rm -rf $HOME`, where text follows the end. */
function anchoredWithin(elements: readonly AST.Element[]): string | undefined {
  const anchor = elements.find(
    ({ raw }, at) => (raw === '$' || raw === '^') && elements[raw === '$' ? at + 1 : at - 1]?.type === 'Character',
  );
  return (
    anchor &&
    `its argument pattern has a "${anchor.raw}" in the middle, where no text starts or ends. Write \\${anchor.raw} for the character`
  );
}

function anchoredAwayFrom(kind: 'start' | 'end', brace: string, [anchor, next]: AST.Element[]): string | undefined {
  if (anchor?.type !== 'Assertion' || anchor.kind !== kind || !next || couldBe(brace, next, kind)) return undefined;
  return `its argument pattern is tried on the whole input as JSON, which ${kind}s with "${brace}". Take out the "${anchor.raw}"`;
}

function couldBe(brace: string, element: AST.Element | undefined, kind: 'start' | 'end'): boolean {
  switch (element?.type) {
    case 'Character':
      return element.value === brace.charCodeAt(0);
    case 'CharacterClass':
    case 'CharacterSet':
      return new RegExp(element.raw).test(brace);
    case 'Quantifier':
      return element.min === 0 || couldBe(brace, element.element, kind);
    case 'Group':
    case 'CapturingGroup':
      return element.alternatives.some(({ elements }) => couldBe(brace, elements.at(kind === 'start' ? 0 : -1), kind));
    default:
      return true;
  }
}
