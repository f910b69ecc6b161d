import { pauseEveryTool } from '../../adapters/trueforge/selectors.js';
import { messageOf } from '../../util/errors.js';
import { maskText } from '../../core/input/mask.js';
import { KEY_HEADER } from '../../core/keys/agent-access.js';
import type { Admin } from './admin.js';
import { riskTo, riskToSessionsOf } from './at-risk.js';
import { mcpRouteOf } from './mcp-gateway.js';
import type { Change } from './plan.js';
import { routeOf } from './routing.js';
import { inlineSpec, type Survey } from './survey.js';

export interface Outcome {
  /** `deferred`: it could have broken a session that is under way. */
  readonly status: 'applied' | 'planned' | 'deferred' | 'failed';
  readonly reason?: string;
}

export interface ApplyOptions {
  readonly virtualKey?: string;
  readonly mcpKey?: string;
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

const UNSEEN =
  "With sign-in, other users' sessions cannot be checked for pauses that could break. Add --force at a quiet time.";

async function whyDefer(admin: Admin, { target, id }: Change, { hasSignIn }: Survey): Promise<string | undefined> {
  if (target === 'provider' || target === 'mcp_server') return undefined;
  if (target === 'agent' && hasSignIn) return UNSEEN;
  const risk = await (target === 'agent' ? riskToSessionsOf(admin, id) : riskTo(admin, await admin.session(id)));
  return risk && `${risk} Run it again later, or add --force.`;
}

const CHANGED = 'Someone changed it meanwhile.';

/** Its own headers stay in TrueForge, so that moving it back takes only its URL. The gateway does not pass them on. */
async function moveServer(admin: Admin, id: string, { mcpGateway }: Survey, key = ''): Promise<void> {
  const server = (await admin.mcpServers()).find(({ name }) => name === id);
  const route = server && mcpGateway && mcpRouteOf(server, mcpGateway);
  if (!server || route?.state !== 'movable') throw new Error(CHANGED);
  const headers = { ...server.manifest.auth?.headers, [KEY_HEADER]: key };
  return admin.saveMcpServer({ ...server.manifest, url: route.to, auth: { type: 'header', headers } });
}

/** TrueForge has no conditional write, so each thing is read again at the last moment, to keep others' edits. */
async function write(admin: Admin, { target, id }: Change, survey: Survey, options: ApplyOptions): Promise<void> {
  if (target === 'mcp_server') return moveServer(admin, id, survey, options.mcpKey);
  if (target === 'agent') {
    const agent = await admin.agent(id);
    return admin.saveAgent({ ...agent, manifest: pauseEveryTool(agent.manifest) });
  }
  if (target === 'session') {
    const spec = inlineSpec(await admin.session(id));
    return spec && admin.trueforge.saveInlineAgent(id, pauseEveryTool(spec));
  }
  const provider = (await admin.providers()).find(({ name }) => name === id);
  const route = provider && survey.proxy && routeOf(provider, survey.proxy);
  if (!provider || route?.state !== 'movable') throw new Error(CHANGED);
  const { manifest } = provider;
  const auth = route.needsKey ? { ...manifest.auth, api_key: options.virtualKey } : manifest.auth;
  return admin.saveProvider({ ...manifest, base_url: route.to, auth });
}

/** Makes one change, unless it could do harm. It never rejects, so one refusal does not stop the other changes. */
export async function apply(admin: Admin, change: Change, survey: Survey, options: ApplyOptions): Promise<Outcome> {
  const { virtualKey, mcpKey, force, dryRun } = options;
  try {
    const reason = force ? undefined : await whyDefer(admin, change, survey);
    if (reason) return { status: 'deferred', reason };
    if (dryRun) return { status: 'planned' };
    await write(admin, change, survey, options);
    return { status: 'applied' };
  } catch (error) {
    const hide = (text: string, key?: string): string => (key ? text.replaceAll(key, '[key]') : text);
    return { status: 'failed', reason: maskText(hide(hide(messageOf(error), virtualKey), mcpKey)) };
  }
}
