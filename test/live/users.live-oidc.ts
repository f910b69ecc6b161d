import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect } from '@jest/globals';
import { eventually } from '../support/cli.js';
import { apiOf } from './api.js';
import { casesOfUsers } from './gateway-user-cases.js';
import { requiredEnv } from './inputs.js';
import { realTarget, useTarget } from './targets.js';

const program = requiredEnv('ID_TOKEN_PROGRAM', 'a program that prints an ID token, given a user and a lifetime');

/** Long enough to reach a hold on a busy machine. */
const BRIEF_SECONDS = 15;

async function logIn(user, { brief = false } = {}) {
  const { stdout } = await promisify(execFile)(program, [user, String(brief ? BRIEF_SECONDS : 3600)]);
  const token = stdout.trim();
  const bearer = { authorization: `Bearer ${token}` };
  const api = apiOf(process.env.SUITE_TARGET.replace(/\/+$/, ''), bearer);
  const me = await api.request('GET', '/auth/me');
  expect(me.status).toBe(200);
  return {
    name: (me.data ?? me).email,
    token,
    bearer,
    cookie: { cookie: `id_token=${token}` },
    expire: () =>
      eventually(async () => expect((await api.request('GET', '/sessions')).status).toBe(401), 3000 * BRIEF_SECONDS),
  };
}

describe('the gateway to a real server with OIDC', () => {
  const target = useTarget(async () => {
    const logins = await Promise.all(['admin', 'first', 'second'].map((user) => logIn(user)));
    return { ...(await realTarget(logins.map(({ bearer }) => bearer))), logIn };
  });
  casesOfUsers(target);
});
