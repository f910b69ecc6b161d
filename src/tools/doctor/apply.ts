import { pauseEveryTool } from '../../adapters/trueforge/selectors.js';
import { messageOf } from '../../util/errors.js';
import { maskText } from '../../core/input/mask.js';
import type { Admin } from './admin.js';
import { riskTo, riskToSessionsOf } from './at-risk.js';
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
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

const UNSEEN =
  "With sign-in, other users' sessions cannot be checked for pauses that could break. Add --force at a quiet time.";

async function whyDefer(admin: Admin, { target, id }: Change, { hasSignIn }: Survey): Promise<string | undefined> {
  if (target === 'provider') return undefined;
  if (target === 'agent' && hasSignIn) return UNSEEN;
  const risk = await (target === 'agent' ? riskToSessionsOf(admin, id) : riskTo(admin, await admin.session(id)));
  return risk && `${risk} Run it again later, or add --force.`;
}

/** TrueForge has no conditional write, so each thing is read again at the last moment, to keep others' edits. */
async function write(admin: Admin, { target, id }: Change, { proxy }: Survey, virtualKey?: string): Promise<void> {
  if (target === 'agent') {
    const agent = await admin.agent(id);
    return admin.saveAgent({ ...agent, manifest: pauseEveryTool(agent.manifest) });
  }
  if (target === 'session') {
    const spec = inlineSpec(await admin.session(id));
    return spec && admin.trueforge.saveInlineAgent(id, pauseEveryTool(spec));
  }
  const provider = (await admin.providers()).find(({ name }) => name === id);
  const route = provider && proxy && routeOf(provider, proxy);
  if (!provider || route?.state !== 'movable') {
    throw new Error('Someone changed it meanwhile.');
  }
  const { manifest } = provider;
  const auth = route.needsKey ? { ...manifest.auth, api_key: virtualKey } : manifest.auth;
  return admin.saveProvider({ ...manifest, base_url: route.to, auth });
}

/** Makes one change, unless it could do harm. It never rejects, so one refusal does not stop the other changes. */
export async function apply(admin: Admin, change: Change, survey: Survey, options: ApplyOptions): Promise<Outcome> {
  const { virtualKey, force, dryRun } = options;
  try {
    const reason = force ? undefined : await whyDefer(admin, change, survey);
    if (reason) return { status: 'deferred', reason };
    if (dryRun) return { status: 'planned' };
    await write(admin, change, survey, virtualKey);
    return { status: 'applied' };
  } catch (error) {
    const said = messageOf(error);
    return { status: 'failed', reason: maskText(virtualKey ? said.replaceAll(virtualKey, '[key]') : said) };
  }
}
