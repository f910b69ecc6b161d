import { expect, it } from '@jest/globals';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { cli, eventually, jsonLines, scratch } from '../support/cli.js';
import { listening, serveWithSignIn } from './support.js';

/** A provider that gives whatever ID token it is told to, which a real one would not. */
async function pliantProvider() {
  const [{ server, url }, own, other] = [
    await listening(),
    await generateKeyPair('RS256'),
    await generateKeyPair('RS256'),
  ];
  const provider = { url, idToken: '' };
  const replies = {
    '/.well-known/openid-configuration': async () => ({
      issuer: url,
      ...{ authorization_endpoint: `${url}/auth`, token_endpoint: `${url}/token`, jwks_uri: `${url}/keys` },
    }),
    '/keys': async () => ({ keys: [await exportJWK(own.publicKey)] }),
    '/token': async () => ({ token_type: 'Bearer', access_token: 'unused', id_token: provider.idToken }),
  };
  server.on('request', async (request, response) => {
    response.setHeader('content-type', 'application/json').end(JSON.stringify(await replies[request.url]()));
  });

  /** Gives what follows the `#` of the address at which the browser ends. */
  async function signIn(serve, { forged, cookie, query, ...claims } = {}) {
    const begun = await fetch(`${serve.url()}/auth/login`, { redirect: 'manual' });
    const { state, nonce } = Object.fromEntries(new URL(begun.headers.get('location')).searchParams);
    const now = Math.floor(Date.now() / 1000);
    const usual = { iss: url, aud: 'bridge', sub: 'u1', groups: ['finance'], nonce, iat: now, exp: now + 60 };
    provider.idToken = await new SignJWT({ ...usual, ...claims })
      .setProtectedHeader({ alg: 'RS256' })
      .sign((forged ? other : own).privateKey);
    const headers = { cookie: cookie ?? begun.headers.get('set-cookie').split(';')[0] };
    const ended = await fetch(`${serve.url()}/auth/callback?${new URLSearchParams({ code: 'c', state, ...query })}`, {
      headers,
      redirect: 'manual',
    });
    return new URL(ended.headers.get('location')).hash.replace(/^#(token=|\/\?sign_in=)/, '');
  }
  return Object.assign(provider, { signIn });
}

it('signs in nobody whose token, browser or groups are wrong', async () => {
  const provider = await pliantProvider();
  const serve = await serveWithSignIn(provider.url, { BRIDGE_OIDC_USER_CLAIM: 'email' });
  const cases = [
    [{ aud: 'another-client' }, 'invalid'],
    [{ iss: 'http://127.0.0.1:9' }, 'invalid'],
    [{ nonce: 'replayed' }, 'invalid'],
    [{ exp: 1 }, 'invalid'],
    [{ forged: true }, 'invalid'],
    [{ query: { state: 'of-another-browser' } }, 'invalid'],
    [{ query: { error: 'access_denied' } }, 'declined'],
    [{ cookie: '' }, 'stale'],
    [{ email_verified: false }, 'no_name'],
    [{ groups: ['sales'] }, 'no_group'],
    [{ groups: undefined }, 'no_group'],
    [{ groups: ['finance', ...Array.from({ length: 900 }, (_, n) => `group-number-${n}`)] }, 'too_many_groups'],
  ];
  const failures = [];
  for (const [claims] of cases) failures.push(await provider.signIn(serve, { email: 'ana@example.com', ...claims }));
  expect(failures).toEqual(cases.map(([, failure]) => failure));
  await eventually(() => expect(serve.logs('sign_in_failed')[0].msg).toContain('"aud"'));
});

it('gives a role by group, in a token that ends and that no other client or cookie stands in for', async () => {
  const provider = await pliantProvider();
  const BRIDGE_TOKEN = 'one-token-for-all-of-them';
  const [serve, replica, another] = await Promise.all(
    [{}, { BRIDGE_OIDC_SESSION_MS: '1000' }, { BRIDGE_OIDC_CLIENT_ID: 'other' }].map((env) =>
      serveWithSignIn(provider.url, { BRIDGE_TOKEN, ...env }),
    ),
  );
  const key = await provider.signIn(serve, { email: 'ana@example.com' });
  expect((await replica.api('/me', { key })).body).toMatchObject({
    name: 'ana@example.com',
    person: 'u1',
    groups: ['finance'],
    mayApprove: true,
    isAdmin: false,
  });

  const begun = await fetch(`${serve.url()}/auth/login`, { redirect: 'manual' });
  const [cookie] = begun.headers.get('set-cookie').split(';');
  const refused = [
    await another.api('/me', { key }),
    await serve.api('/me', { key: provider.idToken }),
    await serve.api('/me', { key: cookie.split('=')[1] }),
    await fetch(`${serve.url()}/api/halt`, { method: 'POST', headers: { cookie: `${cookie}; token=${key}` } }),
    await serve.api('/halt', { key: await provider.signIn(serve, { groups: 'audit' }), json: {} }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 401, 401, 403]);

  const brief = await provider.signIn(replica);
  expect(brief).toMatch(/^eyJ/);
  await eventually(async () => expect((await serve.api('/me', { key: brief })).status).toBe(401));
});

it('has doctor name a group of approvers that neither a key nor a sign-in gives', async () => {
  const serve = await serveWithSignIn((await pliantProvider()).url);
  async function checks(approvers) {
    const sops = scratch({ 'a.md': `---\nreview_before: refund\napprovers: ${approvers}\n---\n` });
    const { stdout } = await serve.cli('doctor', '--local', '--json', '--sops', sops);
    return jsonLines(stdout).filter(({ name }) => name === 'approvers');
  }
  expect(await checks('FINANCE')).toMatchObject([{ status: 'skipped' }]);
  expect(await checks('finanse, audit, on-call')).toMatchObject(
    [/a\.md: .*"finanse".*Did you mean "finance"/, /"audit".*BRIDGE_OIDC_APPROVE_GROUPS/].map((text) => ({
      status: 'warning',
      detail: expect.stringMatching(text),
    })),
  );
});

it('starts while the provider is down, and says so at a sign-in', async () => {
  const { server, url } = await listening();
  server.on('request', (_request, response) => response.writeHead(503).end());
  const reply = await fetch(`${(await serveWithSignIn(url)).url()}/auth/login`, { redirect: 'manual' });
  expect(reply.headers.get('location')).toMatch(/#\/\?sign_in=unreachable$/);
});

it.each([
  [{ BRIDGE_OIDC_ISSUER: 'http://login.invalid' }, 'must be an https://'],
  [{ BRIDGE_OIDC_READ_GROUPS: ' , ' }, 'Nobody could sign in'],
  [{ BRIDGE_PUBLIC_URL: '' }, 'BRIDGE_PUBLIC_URL is not set'],
])('does not start with %j', async (wrong, message) => {
  const url = 'http://127.0.0.1:9';
  const env = {
    BRIDGE_OIDC_ISSUER: url,
    BRIDGE_OIDC_CLIENT_ID: 'bridge',
    BRIDGE_OIDC_READ_GROUPS: 'audit',
    BRIDGE_PUBLIC_URL: url,
  };
  const { code, stderr } = await cli(['proxy', '--local'], { env: { BRIDGE_PROXY_PORT: '0', ...env, ...wrong } });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});
