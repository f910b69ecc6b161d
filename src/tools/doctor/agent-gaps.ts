import { approvalSelectors } from '../../adapters/trueforge/selectors.js';
import type { Gap } from './coverage.js';
import type { SessionPolicy } from './session-policies.js';
import { looseServers, runsUnpaused, type ServerUse, type Spec, type Tool } from './spec.js';
import type { Survey } from './survey.js';

const RUN_FIX = 'Run "doctor --fix".';
const FIX_INLINE =
  'Have the program that creates these sessions use the gateway, or add "@all" to require_approval_for_tools.';
const USE_PROXY = 'Send its model through the proxy';

/** Every call crosses the wire from the model, so the proxy judges what the daemon cannot see. */
export const unlessProxied = (proxied: boolean, { fix, ...gap }: Omit<Gap, 'severity'>): Gap =>
  proxied
    ? { ...gap, severity: 'note', reason: `${gap.reason} The proxy judges these calls.` }
    : { ...gap, severity: 'blind', fix };

/** The MCP gateway sees every call to a server behind it, whoever makes it. */
export const unlessBehindGateway = (behind: ReadonlySet<string>, { fix, ...gap }: Gap): Gap =>
  gap.severity !== 'note' && gap.server !== undefined && behind.has(gap.server)
    ? { ...gap, severity: 'note', reason: `${gap.reason} The MCP gateway judges these calls.` }
    : { ...gap, ...(fix !== undefined && { fix }) };

/** Code in a sandbox calls tools that need no approval by itself, so those calls cross no wire for the proxy to judge. */
export const callsByCode = ({ config }: Spec): boolean => config?.sandbox?.enabled === true;

function whyUnpaused({ annotations }: Tool, use: ServerUse): string {
  const selectors = approvalSelectors(use);
  if (selectors.length === 0) return 'require_approval_for_tools is empty, so nothing on this server pauses.';
  const { readOnlyHint, destructiveHint } = annotations ?? {};
  const nature =
    destructiveHint === true
      ? 'It is destructive'
      : readOnlyHint === true
        ? 'Its server calls it read-only'
        : readOnlyHint === false
          ? 'It writes'
          : 'It has no annotations that mark it as writing or destructive';
  return `${nature}, so ${JSON.stringify(selectors)} does not select it.`;
}

function unpausedTools(spec: Spec, tools: Survey['tools'], proxied: boolean, fix: string): Gap[] {
  const calledByCode = callsByCode(spec);
  const isJudged = proxied && !calledByCode;
  return looseServers(spec).flatMap((use): Gap[] => {
    const { name: server } = use;
    const listed = tools.get(server) ?? 'they were not asked for';
    if (typeof listed === 'string') {
      const reason = `Its tools could not be listed, and not all of them need approval: ${listed}`;
      return [{ kind: 'unreadable', severity: 'unchecked', server, reason, fix }];
    }
    return listed
      .filter((tool) => runsUnpaused(tool, use))
      .map((tool) => {
        const reason = whyUnpaused(tool, use) + (calledByCode ? ' Code in the sandbox can call it too.' : '');
        return unlessProxied(isJudged, { kind: 'unpaused_tool', server, tool: tool.name, reason, fix });
      });
  });
}

/** These change nothing outside the session. A sub-agent has its parent's selectors. */
function harmlessBuiltIns({ config, mcp_servers }: Spec): string[] {
  const defers = mcp_servers?.some(({ preload }) => !preload);
  return [
    'get_current_datetime',
    ...(config?.dynamic_sub_agents?.enabled === false ? [] : ['create_sub_agent']),
    ...(config?.ask_user_questions?.enabled === false ? [] : ['ask_user_question']),
    ...(config?.generative_ui?.enabled === false ? [] : ['get_openui_instructions']),
    ...(defers ? ['list_tools', 'get_tool_info', 'get_tool_output_schema'] : []),
  ];
}

const SANDBOX = {
  kind: 'sandbox',
  tool: 'exec',
  reason: 'TrueForge never pauses on code for the sandbox, so the watcher cannot stop it.',
  fix: `${USE_PROXY}, or set config.sandbox.enabled to false.`,
} as const;

const WEB_SEARCH = {
  kind: 'built_in',
  tool: 'web_search',
  reason: 'It is built in, so it never pauses, and its queries leave the server.',
  fix: `${USE_PROXY}, or set config.web_search.enabled to false.`,
} as const;

const HARMLESS = {
  kind: 'built_in',
  severity: 'note',
  reason: 'It is built in and never pauses, but it has no effect outside the session.',
} as const;

/** Every tool that TrueForge can give an agent by itself. */
export const BUILT_INS: readonly string[] = [
  ...harmlessBuiltIns({ model: { name: '' }, mcp_servers: [{ name: '' }] }),
  SANDBOX.tool,
  WEB_SEARCH.tool,
];

interface ToolStatus {
  readonly proxied: boolean;
  readonly inline: boolean;
}

/** Each tool of this agent that would run with no pause. */
export const agentGaps = (spec: Spec, tools: Survey['tools'], { proxied, inline }: ToolStatus): Gap[] => [
  ...unpausedTools(spec, tools, proxied, inline ? `${RUN_FIX} ${FIX_INLINE}` : RUN_FIX),
  ...(spec.config?.sandbox?.enabled ? [unlessProxied(proxied, SANDBOX)] : []),
  ...(spec.config?.web_search?.enabled ? [unlessProxied(proxied, WEB_SEARCH)] : []),
  ...harmlessBuiltIns(spec).map((tool) => ({ ...HARMLESS, tool })),
];

export const policyGap = (session_id: string, { server, tool, expiresAt }: SessionPolicy, proxied: boolean): Gap =>
  unlessProxied(proxied, {
    kind: 'allow_session',
    session_id,
    server,
    tool,
    reason: `An allow_session policy lets it run with no pause${expiresAt ? ` until ${expiresAt}` : ''}.`,
    fix: 'Delete the session, or send its model through the proxy and give it no sandbox.',
  });
