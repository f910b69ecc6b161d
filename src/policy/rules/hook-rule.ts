import { messageOf } from '../../util/errors.js';
import { isObject } from '../call.js';
import { BrokenRule, type Check, hit, miss } from './check.js';

interface HookRule {
  readonly id: string;
  readonly tools: string[];
  readonly argContains: string[];
  readonly argNotContains: string[];
  readonly reason?: string | undefined;
  readonly roles: string[];
}

const isWords = (value: unknown): boolean =>
  Array.isArray(value) && value.every((word) => typeof word === 'string' && word !== '');

/** Checked by hand, since a schema library would double the time that the gate takes to load. */
function faultsIn({ id, tools, reason = '', ...rest }: Record<string, unknown>): string[] {
  const { argContains, argNotContains, roles, ...unknown } = rest;
  const lists = Object.entries({ argContains, argNotContains, roles });
  return [
    typeof id === 'string' && id.trim() !== '' ? [] : 'id: Give a name',
    isWords(tools) && (tools as string[]).length > 0 ? [] : 'tools: Give a list of at least one name',
    typeof reason === 'string' ? [] : 'reason: Give text',
    lists.flatMap(([key, list = []]) => (isWords(list) ? [] : `${key}: Give a list of texts that are not empty`)),
    Object.keys(unknown).map((key) => `There is no field ${quoted(key)}`),
  ].flat();
}

/** Denies a call by its tool's exact name and by literals in its JSON. One that cannot be read denies every call. */
export function hookRule(text: string): Check {
  const { id, tools, argContains, argNotContains, reason, roles } = parse(text);
  const holding = argContains.length > 0 ? ` with ${argContains.map(quoted).join(' and ')}` : '';
  const lacking = argNotContains.length > 0 ? ` unless it has ${argNotContains.map(quoted).join(' or ')}` : '';
  return {
    effect: 'block',
    id,
    ...(reason && { reason }),
    roles,
    tools: {
      description: tools.join(' or '),
      exactNames: tools,
      literals: [tools.map((tool) => tool.toLowerCase())],
      test: (name) => tools.includes(name),
    },
    literals: argContains.map((literal) => [literal]),
    neverApplies() {
      if (argContains.some((literal) => /[\t\n\r]/.test(literal))) return 'JSON never holds a bare tab or line break';
      const both = argNotContains.find((excluded) => argContains.some((literal) => literal.includes(excluded)));
      return both && `it both needs and excludes ${quoted(both)}`;
    },
    test({ json }) {
      const absent = argContains.find((literal) => !json.includes(literal));
      if (absent !== undefined) return miss(`The arguments do not hold ${quoted(absent)}.`);
      const present = argNotContains.find((literal) => json.includes(literal));
      if (present !== undefined) return miss(`The arguments hold ${quoted(present)}.`);
      return hit(`A call to this tool${holding} is not allowed${lacking}.`);
    },
  };
}

const quoted = (literal: string): string => JSON.stringify(literal);

function parse(text: string): HookRule {
  const broken = (fault: string): BrokenRule =>
    new BrokenRule(`It must be one JSON object with an id and tools. ${fault}.`);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw broken(messageOf(error));
  }
  const faults = isObject(json) ? faultsIn(json) : ['This is not an object'];
  if (faults.length > 0) throw broken(faults.join('; '));
  const rule = { argContains: [], argNotContains: [], roles: [], ...(json as object) } as unknown as HookRule;
  return { ...rule, id: rule.id.trim() };
}
