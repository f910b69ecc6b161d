import type { ToolFilter } from './rules/check.js';
import type { Sop } from './reading/sop.js';
import { isAction } from './rules/tokens.js';

/** Something outside the rules that a file names, and that may not exist. */
export interface Mention {
  readonly kind: 'tool' | 'server' | 'agent' | 'field';
  /** The key that it is written under. */
  readonly where: string;
  readonly file: string;
  readonly line?: number | undefined;
  /** The name, or a pattern's source. */
  readonly name: string;
  /** It is one branch of a pattern, where a name that no tool has is often there on purpose. */
  readonly isBranch?: true;
  /** For a field: the tools that should have it. */
  readonly of?: readonly ToolFilter[];
  test: ToolFilter['test'];
}

type Named = Pick<Mention, 'kind' | 'name' | 'test' | 'isBranch' | 'of'>;

/** A pattern such as `^(refund|pay)$`. */
const ALTERNATIVES = /^\^?(?:\((?:\?:)?)?([\w-]+(?:\|[\w-]+)+)\)?\$?$/;

const exactly = (kind: Mention['kind'], name: string): Named => ({ kind, name, test: (other) => other === name });

const inAnyCase = (kind: Mention['kind'], name: string): Named => ({
  kind,
  name,
  test: (other) => other.toLowerCase() === name.toLowerCase(),
});

/** The tool of `tool.argument`. Either may have dots. */
const ownerOf = (argument: string): Named => ({
  kind: 'tool',
  name: argument.slice(0, argument.lastIndexOf('.')),
  test: (other) => argument.startsWith(`${other.toLowerCase()}.`),
});

function toolsIn(tools: ToolFilter): Named[] {
  const { exactNames, pattern } = tools;
  if (exactNames) return exactNames.map((name) => exactly('tool', name));
  const branches = ALTERNATIVES.exec(pattern ?? '')?.[1]?.split('|') ?? [];
  return [
    { kind: 'tool', name: pattern ?? tools.description, test: (name, budget) => tools.test(name, budget) },
    ...branches.map((name): Named => ({ kind: 'tool', name, isBranch: true, test: (other) => other.includes(name) })),
  ];
}

/** The tools, servers, agents and fields that a file names. */
export function mentionsIn({ file, scope, tuning, rules, toolArguments }: Sop): Mention[] {
  const own = rules.filter((rule) => rule.file === file && !rule.standIn);
  const filters = own.flatMap(({ check }) => check.tools ?? []);
  const fieldsIn = (names: readonly string[] = [], of = filters): Named[] =>
    of.length === 0 ? [] : names.map((name) => ({ ...exactly('field', name), of }));
  const isForTools = filters.length === own.length;
  const { when } = scope;

  const written: [where: string, named: Named[], line?: number][] = [
    ['roles', scope.roles.map((role) => inAnyCase('agent', role))],
    [
      'when',
      (['tool', 'server', 'agent'] as const).flatMap(
        (kind) => when?.comparedWith(kind).map((name) => exactly(kind, name)) ?? [],
      ),
    ],
    ['tool_arguments', toolArguments.map(({ argument }) => ownerOf(argument))],
    ['when', isForTools ? fieldsIn(when?.fields) : []],
    ['per', isForTools ? fieldsIn(tuning.counting?.per?.fields) : []],
    ...own.map(({ key, line, check: { tools, roles = [], otherTokens = [], fields } }): [string, Named[], number] => [
      key,
      [
        ...(tools ? [...toolsIn(tools), ...fieldsIn(fields, [tools])] : []),
        ...otherTokens.flatMap((token) => (isAction(token) ? [] : inAnyCase('tool', token))),
        ...roles.map((role) => inAnyCase('agent', role)),
      ],
      line ?? 1,
    ]),
  ];
  return written.flatMap(([where, named, line]) => named.map((one) => ({ ...one, where, file, line })));
}
