import { z } from 'zod';
import { ALL, approvalSelectors, selects } from '../../adapters/trueforge/selectors.js';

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

/** The servers on which some tool, of today or tomorrow, could run with no pause. */
export const looseServers = ({ mcp_servers }: Spec): ServerUse[] =>
  (mcp_servers ?? []).filter((use) => !approvalSelectors(use).includes(ALL));

export const runsUnpaused = ({ name, annotations }: Tool, use: ServerUse): boolean =>
  selects(use.enable_tools ?? [ALL], name, annotations) &&
  !selects(use.disable_tools ?? [], name, annotations) &&
  !selects(approvalSelectors(use), name, annotations);

export const providerOf = ({ model }: Spec): string => model.name.split('/', 1)[0] ?? '';
