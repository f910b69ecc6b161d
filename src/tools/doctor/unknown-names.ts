import { namesOf } from '../../policy/call.js';
import { type Mention, mentionsIn } from '../../policy/names.js';
import { Budget, DECIDING_BUDGET_MS } from '../../policy/patterns/budget.js';
import type { Sop } from '../../policy/sop-folder.js';
import { nearest, similar } from '../../policy/suggest.js';
import { messageOf } from '../../util/errors.js';
import type { Admin } from './admin.js';
import { BUILT_INS } from './agent-gaps.js';
import type { Tool } from './spec.js';
import { inlineSpec, type Survey } from './survey.js';

/** What a server has that rules can name. */
export interface Inventory {
  readonly agents: readonly string[];
  /** By MCP server. Undefined if its tools could not be listed. */
  readonly tools: ReadonlyMap<string, readonly Tool[] | undefined>;
}

export interface UnknownName extends Pick<Mention, 'file' | 'line'> {
  readonly message: string;
}

const listed = (tools: readonly Tool[] | string): readonly Tool[] | undefined =>
  typeof tools === 'string' ? undefined : tools;

/** Also asks the MCP servers that the survey had no need to. A token that may not list them still finds those in use. */
export async function inventoryOf(admin: Admin, { agents, sessions, tools: surveyed }: Survey): Promise<Inventory> {
  const specs = [...agents.map(({ manifest }) => manifest), ...sessions.flatMap((each) => inlineSpec(each) ?? [])];
  const servers = [...(await admin.servers().catch(() => [])), ...specs.flatMap((spec) => spec.mcp_servers ?? [])];
  const tools = new Map<string, readonly Tool[] | undefined>();
  for (const { name } of servers) {
    if (!tools.has(name)) tools.set(name, listed(surveyed.get(name) ?? (await admin.tools(name).catch(messageOf))));
  }
  return { agents: agents.map(({ name }) => name), tools };
}

/** Undefined if one of the tools does not say which fields it takes, or if there is no such tool. */
function fieldsOf({ of = [] }: Mention, { tools }: Inventory, budget: Budget): string[] | undefined {
  const schemas = [...tools].flatMap(([server, list = []]) =>
    list
      .filter((tool) => namesOf({ server, tool: tool.name }).some((name) => of.some((one) => one.test(name, budget))))
      .map(({ inputSchema }) => Object.keys(inputSchema?.properties ?? {})),
  );
  return schemas.length > 0 && schemas.every((fields) => fields.length > 0) ? schemas.flat() : undefined;
}

function choicesFor(mention: Mention, inventory: Inventory, budget: Budget): readonly string[] | undefined {
  const { agents, tools } = inventory;
  if (mention.kind === 'agent') return agents;
  if (mention.kind === 'server') return [...tools.keys()];
  if (mention.kind === 'field') return fieldsOf(mention, inventory, budget);
  const served = [...tools].flatMap(([server, list = []]) => list.map(({ name }) => ({ server, tool: name })));
  // A condition's `tool` is never the qualified name.
  return [...BUILT_INS, ...served.flatMap((each) => (mention.where === 'when' ? each.tool : namesOf(each)))];
}

function likelyFor({ name }: Mention, choices: readonly string[]): string | undefined {
  const word = name.replace(/^\^|\$$|\\(?=\W)/g, '');
  const plain = word.replace(/^mcp__.+?__/, '');
  const inside = choices.find((choice) => choice.length > 3 && word.toLowerCase().includes(choice.toLowerCase()));
  return similar(word, choices)[0] ?? similar(plain, choices)[0] ?? inside;
}

function faultOf(mention: Mention, inventory: Inventory): string | undefined {
  const { kind, name, where } = mention;
  const budget = new Budget(DECIDING_BUDGET_MS);
  const choices = choicesFor(mention, inventory, budget);
  if (!choices || choices.some((choice) => mention.test(choice, budget))) return undefined;
  if (mention.isBranch && !nearest(name, choices)) return undefined;

  const likely = likelyFor(mention, choices);
  const unlisted = [...inventory.tools].flatMap(([server, list]) => (list || kind !== 'tool' ? [] : server));
  const noun = {
    tool: 'tool on this server',
    server: 'MCP server',
    agent: 'saved agent',
    field: 'argument of its tools',
  }[kind];
  return [
    `${where}: "${name}" matches no ${noun}.`,
    likely !== undefined && `Did you mean "${likely}"?`,
    unlisted.length > 0 && `The tools of ${unlisted.join(', ')} could not be listed.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Each name in the active files that stands for nothing on the server. Such a rule loads, and does not do what it says. */
export function unknownNames(sops: readonly Sop[], inventory: Inventory): UnknownName[] {
  const found = sops
    .filter(({ enforcement }) => enforcement !== 'inactive')
    .flatMap(mentionsIn)
    .flatMap((mention) => {
      const message = faultOf(mention, inventory);
      return message === undefined ? [] : { file: mention.file, line: mention.line, message };
    });
  return [...new Map(found.map((one) => [`${one.file} ${one.message}`, one])).values()];
}
