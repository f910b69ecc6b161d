// What TrueForge's tool selectors mean. The gateway and `doctor` both read and write them.

export const ALL = '@all';

/** What TrueForge fills in for an absent `require_approval_for_tools`. */
const DEFAULT_APPROVAL_SELECTORS = ['@write', '@destructive'];

export interface Annotations {
  readonly readOnlyHint?: unknown;
  readonly destructiveHint?: unknown;
}

/** An entry of a spec's `mcp_servers`. */
interface ServerEntry {
  readonly require_approval_for_tools?: readonly string[] | null;
}

/** A hint that is missing matches no tag. */
const TAGS = new Map<string, (annotations: Annotations) => boolean>([
  ['@read-only', ({ readOnlyHint }) => readOnlyHint === true],
  ['@write', ({ readOnlyHint, destructiveHint }) => readOnlyHint === false && destructiveHint !== true],
  ['@destructive', ({ destructiveHint }) => destructiveHint === true],
]);

export const selects = (selectors: readonly string[], toolName: string, annotations?: Annotations | null): boolean =>
  selectors.some((selector) => selector === ALL || (TAGS.get(selector)?.(annotations ?? {}) ?? selector === toolName));

export const dependsOnAnnotations = (selectors: readonly string[]): boolean =>
  selectors.some((selector) => TAGS.has(selector));

export const approvalSelectors = (entry: ServerEntry): readonly string[] =>
  entry.require_approval_for_tools ?? DEFAULT_APPROVAL_SELECTORS;

/** The author's own selectors stay beside `@all`, as the only record of which calls the chat user should confirm. */
export function selectorsWithAll(entry: ServerEntry): readonly string[] {
  const own = approvalSelectors(entry);
  return own.includes(ALL) ? own : [...own, ALL];
}

/** The same spec or manifest, with every MCP tool pausing. */
export function pauseEveryTool<Spec extends { readonly mcp_servers?: readonly ServerEntry[] | null }>(
  spec: Spec,
): Spec {
  if (!spec.mcp_servers) return spec;
  const mcp_servers = spec.mcp_servers.map((entry) => ({
    ...entry,
    require_approval_for_tools: selectorsWithAll(entry),
  }));
  return { ...spec, mcp_servers };
}

/** Whether the selectors would have asked the chat user about this tool, had `@all` not been among them. */
export const asksUser = (selectors: readonly string[], toolName: string, annotations?: Annotations | null): boolean =>
  selects(
    selectors.filter((selector) => selector !== ALL),
    toolName,
    annotations,
  );
