import { createRequire } from 'node:module';
import type * as Zod from 'zod';
import { messageOf } from '../../util/errors.js';
import { BrokenRule, type Check, hit, miss } from './check.js';

interface HookRule {
  readonly id: string;
  readonly tools: string[];
  readonly argContains: string[];
  readonly argNotContains: string[];
  readonly reason?: string | undefined;
  readonly roles: string[];
}

let schema: Zod.ZodType<HookRule> | undefined;

/** Few rule sets have this key, and zod is slow to load, so it loads on first use. */
function hookRuleSchema(): Zod.ZodType<HookRule> {
  const { z } = createRequire(import.meta.url)('zod') as typeof Zod;
  const words = z.array(z.string().min(1));
  return z.strictObject({
    id: z.string().trim().min(1),
    tools: words.min(1),
    argContains: words.default([]),
    argNotContains: words.default([]),
    reason: z.string().optional(),
    roles: words.default([]),
  });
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
  const { data, error } = (schema ??= hookRuleSchema()).safeParse(json);
  if (error) throw broken(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
  return data;
}
