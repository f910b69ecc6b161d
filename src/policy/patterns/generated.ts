import type { AST } from '@eslint-community/regexpp';

interface Demand {
  readonly literal: string;
  readonly present: boolean;
}

/**
 * Intutic writes "holds a and not b" as `^(?=[\s\S]*a)(?![\s\S]*b)`. A workspace can have hundreds of these,
 * so they are read back into plain searches. Undefined for a pattern of any other form.
 */
export function asLiteralSearch([only, other]: readonly AST.Alternative[]): ((text: string) => boolean) | undefined {
  if (!only || other) return undefined;
  const anchored = only.elements[0]?.raw === '^';
  const demands = only.elements.slice(anchored ? 1 : 0).map(demandOf);
  // With no anchor, an exclusion would hold at some later position even if its literal is there.
  if (!demands.every((demand): demand is Demand => demand !== undefined && (anchored || demand.present)))
    return undefined;
  return (text) => demands.every(({ literal, present }) => text.includes(literal) === present);
}

function demandOf(element: AST.Element): Demand | undefined {
  if (element.type !== 'Assertion' || element.kind !== 'lookahead' || element.alternatives.length > 1) return undefined;
  const [skip, ...rest] = element.alternatives[0]?.elements ?? [];
  if (skip?.raw !== '[\\s\\S]*' || !rest.every((one) => one.type === 'Character')) return undefined;
  return { literal: String.fromCharCode(...rest.map(({ value }) => value)), present: !element.negate };
}
