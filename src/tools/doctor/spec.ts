import { z } from 'zod';

// Loose, and with no defaults filled in: what is read here is written back by `--fix`.

const selectors = z.array(z.string()).nullish();
const feature = z.looseObject({ enabled: z.boolean().nullish() }).nullish();

const serverUse = z.looseObject({
  name: z.string(),
  enable_tools: selectors,
  disable_tools: selectors,
  require_approval_for_tools: selectors,
  preload: z.boolean().nullish(),
});

/** A saved agent's manifest, or a session's inline agent. */
export const spec = z.looseObject({
  model: z.looseObject({ name: z.string() }),
  mcp_servers: z.array(serverUse).nullish(),
  config: z
    .looseObject({
      sandbox: feature,
      web_search: feature,
      dynamic_sub_agents: feature,
      ask_user_questions: feature,
      generative_ui: feature,
    })
    .nullish(),
});

export const tool = z.object({
  name: z.string(),
  inputSchema: z
    .object({ properties: z.record(z.string(), z.unknown()) })
    .optional()
    .catch(undefined),
  annotations: z.object({ readOnlyHint: z.unknown().optional(), destructiveHint: z.unknown().optional() }).nullish(),
});

export type Spec = z.output<typeof spec>;
export type ServerUse = z.output<typeof serverUse>;
export type Tool = z.output<typeof tool>;

export const ALL = '@all';

/** A hint that is missing matches no tag. */
function matches({ name, annotations }: Tool, selector: string): boolean {
  const { readOnlyHint, destructiveHint } = annotations ?? {};
  switch (selector) {
    case ALL:
      return true;
    case '@read-only':
      return readOnlyHint === true;
    case '@write':
      return readOnlyHint === false && destructiveHint !== true;
    case '@destructive':
      return destructiveHint === true;
    default:
      return selector === name;
  }
}

const matchesAny = (tool: Tool, list: readonly string[]): boolean => list.some((selector) => matches(tool, selector));

export const approvalSelectors = (use: ServerUse): readonly string[] =>
  use.require_approval_for_tools ?? ['@write', '@destructive'];

/** The servers on which some tool, of today or tomorrow, could run with no pause. */
export const looseServers = ({ mcp_servers }: Spec): ServerUse[] =>
  (mcp_servers ?? []).filter((use) => !approvalSelectors(use).includes(ALL));

export const runsUnpaused = (tool: Tool, use: ServerUse): boolean =>
  matchesAny(tool, use.enable_tools ?? [ALL]) &&
  !matchesAny(tool, use.disable_tools ?? []) &&
  !matchesAny(tool, approvalSelectors(use));

export function tightened(loose: Spec): Spec {
  const changing = new Set(looseServers(loose));
  const mcp_servers = loose.mcp_servers?.map((use) =>
    changing.has(use) ? { ...use, require_approval_for_tools: [ALL] } : use,
  );
  return { ...loose, mcp_servers };
}

export const providerOf = ({ model }: Spec): string => model.name.split('/', 1)[0] ?? '';
