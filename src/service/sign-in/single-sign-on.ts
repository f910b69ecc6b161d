import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { maskText } from '../../core/input/mask.js';
import type { Actor } from '../../journal/control-events.js';
import { callerAs } from '../api/auth.js';
import type { Feature } from '../features/feature.js';
import type { SignInSettings } from '../settings/sign-in-settings.js';
import { SignInError } from './failures.js';
import { actorIn, roleOf } from './people.js';
import { type Attempt, IdentityProvider } from './provider.js';
import { Tickets } from './tickets.js';

const ATTEMPT_MS = 10 * 60_000;
/** Node takes 16 KB of headers in all. */
const MAX_TICKET_LENGTH = 12_000;
const COOKIE = 'bridge_sign_in';
const IN_COOKIES = new RegExp(`(?:^|; *)${COOKIE}=([^;]+)`);

/**
 * A sign-in ends with a bearer token in the page's hands, as a key does. The one cookie only ties the provider's answer to
 * the browser that asked for it, and opens nothing.
 */
export function singleSignOn(settings: SignInSettings, token: string, log: Logger): Feature {
  const provider = new IdentityProvider(settings);
  const attempts = new Tickets<Attempt>('attempt', token, settings);
  const sessions = new Tickets<Actor>('session', token, settings);
  const { pathname, protocol } = new URL(`${settings.publicUrl}/auth/`);

  const setCookie = (reply: FastifyReply, value: string, ms: number): unknown =>
    reply.header(
      'set-cookie',
      `${COOKIE}=${value}; Max-Age=${ms / 1000}; Path=${pathname}; HttpOnly; SameSite=Lax${protocol === 'https:' ? '; Secure' : ''}`,
    );

  async function begin(_request: FastifyRequest, reply: FastifyReply): Promise<string> {
    const { url, attempt } = await provider.begin();
    setCookie(reply, await attempts.issue(attempt, ATTEMPT_MS), ATTEMPT_MS);
    return url.href;
  }

  async function finish({ url, headers }: FastifyRequest, reply: FastifyReply): Promise<string> {
    const attempt = await attempts.read(IN_COOKIES.exec(headers.cookie ?? '')?.[1] ?? '');
    if (!attempt) throw new SignInError('stale');
    setCookie(reply, '', 0);
    const actor = actorIn(await provider.finish(new URL(url, settings.publicUrl).search, attempt.value), settings);
    const ticket = await sessions.issue(actor, settings.sessionMs);
    if (ticket.length > MAX_TICKET_LENGTH) throw new SignInError('too_many_groups');
    log.info({ event: 'signed_in', name: actor.name, role: roleOf(actor, settings) }, 'Someone has signed in.');
    // No server is sent what follows the "#".
    return `${settings.publicUrl}/#token=${ticket}`;
  }

  const redirecting = (step: typeof begin) => async (request: FastifyRequest, reply: FastifyReply) => {
    const target = await step(request, reply).catch((error: unknown) => {
      if (!(error instanceof SignInError)) throw error;
      log.warn({ event: 'sign_in_failed', failure: error.failure }, maskText(error.message));
      return `${settings.publicUrl}/#/?sign_in=${error.failure}`;
    });
    return reply.headers({ 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' }).redirect(target, 303);
  };

  return {
    open(app) {
      app.get('/auth/login', redirecting(begin));
      app.get('/auth/callback', redirecting(finish));
    },
    async identify(secret) {
      const session = await sessions.read(secret);
      const role = session && roleOf(session.value, settings);
      return role && callerAs(session.value, role, () => Date.now() >= session.expiresAt);
    },
  };
}
