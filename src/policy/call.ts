export type ToolInput = Record<string, unknown>;

/** What rules can see of a tool call, wherever it was made. */
export interface Call {
  /** The MCP server, or null for a built-in or native tool. */
  readonly server: string | null;
  readonly tool: string;
  readonly input: ToolInput;
  /** The agent's name, or null if it has none. */
  readonly agent: string | null;
  /** `trueforge-server`, `trueforge`, `mastra` or `generic`. */
  readonly harness: string;
  /** When the model proposed the call, in epoch milliseconds. */
  readonly proposedAt: number;
}

export const qualifiedName = ({ server, tool }: Pick<Call, 'server' | 'tool'>): string =>
  server === null ? tool : `mcp__${server}__${tool}`;

export const isObject = (value: unknown): value is ToolInput =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
