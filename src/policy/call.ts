import { ExactNumber } from '../util/json.js';

export type ToolInput = Record<string, unknown>;

/** The lists under `effects` in a condition. */
export const EFFECT_NAMES = ['commands', 'reads', 'writes', 'hosts', 'sql', 'sql_kinds'] as const;
export type EffectName = (typeof EFFECT_NAMES)[number];

/** What rules can see of a tool call, wherever it was made. */
export interface Call {
  /** The MCP server, or null for a built-in or native tool. */
  readonly server: string | null;
  readonly tool: string;
  /** Another name that the harness has for the tool, such as Mastra's `ops_shell`. */
  readonly alias?: string;
  readonly input: ToolInput;
  /** The full path of the folder that relative paths start from, where the adapter knows it. */
  readonly project?: string | undefined;
  /** The agent's name, or null if it has none. */
  readonly agent: string | null;
  /** `trueforge-server`, `trueforge`, `mastra` or `generic`. */
  readonly harness: string;
  /** When the model proposed the call, in epoch milliseconds. */
  readonly proposedAt: number;
  /** When it is judged. Like `user` and `groups`, it is absent where it is not known. */
  readonly now?: number | undefined;
  /** The person whom the agent works for. */
  readonly user?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  /** In an example: what conditions see in place of the effects that are read from the call. */
  readonly assumedEffects?: Partial<Record<EffectName, readonly string[]>> | undefined;
}

export const qualifiedName = ({ server, tool }: Pick<Call, 'server' | 'tool'>): string =>
  server === null ? tool : `mcp__${server}__${tool}`;

/** Every name by which a rule may mean the tool. */
export function namesOf(call: Pick<Call, 'server' | 'tool' | 'alias'>): string[] {
  const names = call.server === null ? [call.tool] : [call.tool, qualifiedName(call)];
  return call.alias === undefined ? names : [...names, call.alias];
}

export const isObject = (value: unknown): value is ToolInput =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
