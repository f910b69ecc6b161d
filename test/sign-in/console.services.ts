import { text } from 'node:stream/consumers';
import { expect, it, jest } from '@jest/globals';
import Provider from 'oidc-provider';
import { button, openPage, press, shows, visit } from '../console/browser.js';
import { eventually } from '../support/cli.js';
import { listening, serveWithSignIn } from './support.js';

const GROUPS = { ana: ['finance'], bo: ['finance'], dee: ['finance'], cy: ['on-call'], eve: ['sales'] };

/** The real provider, with a login page of ours, since its own asks other hosts for fonts. */
function runProvider(server, issuer, redirect) {
  // It says at length that its defaults are not for production.
  for (const level of ['warn', 'info']) jest.spyOn(console, level).mockImplementation(() => undefined);
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'bridge', client_secret: 'a made-up secret', redirect_uris: [redirect] }],
    claims: { email: ['email'], profile: ['groups'] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    findAccount: (_context, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: GROUPS[sub] }),
    }),
  });
  const answer = provider.callback();
  server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return answer(request, response);
    if (request.method === 'GET')
      return response
        .setHeader('content-type', 'text/html')
        .end('<form method="post"><input name="login"><button>Go</button></form>');
    const accountId = new URLSearchParams(await text(request)).get('login');
    const grant = new provider.Grant({ accountId, clientId: 'bridge' });
    grant.addOIDCScope('openid profile email');
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
}

it('lets two of finance approve a call, but not its requester or another group', async () => {
  const { server, url: issuer } = await listening();
  const serve = await serveWithSignIn(issuer, { BRIDGE_OIDC_CLIENT_SECRET: 'a made-up secret' });
  runProvider(server, issuer, `${serve.url()}/auth/callback`);
  const key = (await serve.cli('keys', 'create', 'shop', '--role', 'agent')).stdout.trim();
  const json = { tool: 'refund', input: { amount: 6000 }, user: 'dee', call_id: 'c1' };
  const decide = async () => (await serve.api('/decide', { key, json })).body;
  const { hold_id } = await decide();

  async function followLinkAs(login) {
    const page = await openPage(`${serve.url()}/#/holds/${hold_id}`, { mayVisit: issuer });
    await press(page, 'Continue with single sign-on');
    await page.locator('[name=login]').fill(login);
    await press(page, 'Go');
    return page;
  }

  await shows((await followLinkAs('eve')).getByRole('alert'), /in no group that may use this console/);
  for (const [login, why] of [
    ['dee', /cannot approve your own call/],
    ['cy', /in no group that can approve/],
  ]) {
    const page = await followLinkAs(login);
    await shows(page.getByRole('main'), why);
    const token = await page.evaluate('sessionStorage.secret');
    expect((await serve.api(`/holds/${hold_id}/approve`, { key: token, json: {} })).status).toBe(403);
  }

  const first = await followLinkAs('ana');
  await button(first, 'Approve').click();
  await eventually(() => expect(serve.logs('hold_approval')).toHaveLength(1));
  expect([first.url(), (await decide()).decision]).toEqual([`${serve.url()}/#/holds/${hold_id}`, 'hold']);
  const second = await followLinkAs('bo');
  await button(second, 'Approve').click();
  await shows(second.getByRole('main'), 'Approved by ana@example.com and bo@example.com.');
  await eventually(async () => expect((await decide()).reason).toBe('Approved by ana@example.com and bo@example.com.'));
  await visit(second, 'Report');
  await shows(second.getByRole('main'), 'ana@example.com (signed in as ana) and bo@example.com (signed in as bo)');
});
