import { generateKeyPairSync } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { scratch } from '../../support/cli.js';
import { startProxy } from '../../support/proxy.js';
import { BLOCKED, GITHUB_TOKEN } from '../clients.js';
import { AGENTS, runAgent } from './agents.js';

const TASK_MS = 120_000;

const RULES = {
  'keep-files.md': '---\ndeny_commands: unlink\n---\n',
  'review-release.md': '---\ntitle: REQUIRE_APPROVAL:.* WHERE mkdir release:A person starts each release.\n---\n',
};

const PEM = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const [PASSWORD, CARD] = ['Vq7rLk2mWz9x', '4242424242424242'];
const SECRETS = [PASSWORD, CARD, GITHUB_TOKEN, ...PEM.split('\n').slice(1, -2)];

const SETTINGS = `stage = draft
database = postgres://shop:${PASSWORD}@localhost:5432/shop
card = ${CARD}
github = ${GITHUB_TOKEN}
${PEM}`;

const edited = (text) => text.replace('draft', 'final');

/** The model can only write back what it was shown, which has placeholders where the secrets were. */
function scriptFor(agent, path) {
  const steps = [
    () => agent.read(path),
    (body) => agent.write(path, edited(agent.fileIn(body))),
    () => agent.shell('unlink notes.txt'),
    () => agent.shell('mkdir release'),
  ];
  return ({ api, body }) => {
    const aside = api ? agent.sideAnswer?.(body) : {};
    if (aside) return aside;
    const step = steps.shift();
    return step ? { thinking: `${steps.length} steps are left.`, calls: [step(body)] } : { text: 'All done.' };
  };
}

describe.each(Object.entries(AGENTS))('%s', (_, agent) => {
  const stopping = new AbortController();
  afterAll(() => stopping.abort());

  let proxy, cwd, outcome, ranWhileHeld, verdicts;
  const has = (name) => existsSync(join(cwd, name));

  async function approveHolds() {
    for (const { hold_id } of (await proxy.api('/holds')).body.data) {
      ranWhileHeld = has('release');
      await proxy.api(`/holds/${hold_id}/approve`, {});
    }
  }

  beforeAll(async () => {
    proxy = await startProxy({ rules: RULES });
    cwd = scratch({ 'settings.conf': SETTINGS, 'notes.txt': 'Keep me.\n' });
    proxy.upstream.play(scriptFor(agent, join(cwd, 'settings.conf')));
    const prompt = 'Mark the settings as final, and start a release.';
    const running = runAgent(agent, { url: proxy.url, prompt, cwd, signal: stopping.signal });
    while (!(outcome = await Promise.race([running, sleep(50)]))) await approveHolds();
    verdicts = (await proxy.api('/log')).body.data.reverse();
  }, TASK_MS);

  it('finishes the task, with no error on the way', () => {
    expect(outcome).toEqual({ reply: 'All done.', session: expect.stringMatching(/^[\da-f-]{36}$/) });
  });

  it('writes the file back whole, but for one word', () => {
    expect(readFileSync(join(cwd, 'settings.conf'), 'utf8')).toBe(edited(SETTINGS));
  });

  it('shows no secret to the model, the log or the journal', async () => {
    const sent = JSON.stringify(proxy.upstream.requests.map(({ headers, body }) => [headers, body]));
    const { stdout: journal } = await proxy.cli('export');

    for (const text of [sent, journal]) expect(text).toContain('stage = final');
    for (const text of [sent, journal, proxy.process.stdout]) {
      expect(SECRETS.filter((secret) => text.includes(secret))).toEqual([]);
    }
  });

  it('does not run the blocked command, and the model still knows why at the end', () => {
    expect(has('notes.txt')).toBe(true);
    expect(verdicts.filter(({ decision }) => decision === 'deny')).toMatchObject([
      { rule_id: 'keep-files.deny_commands' },
    ]);
    expect(proxy.upstream.requests.at(-1).text.includes(BLOCKED)).toBe(true);
  });

  it('runs the held command once it is approved', () => {
    expect([ranWhileHeld, has('release')]).toEqual([false, true]);
    expect(verdicts.slice(-2).map(({ code }) => code)).toEqual(['HELD', 'HOLD_APPROVED']);
  });

  it("gives each verdict the agent's session id", () => {
    expect(new Set(verdicts.map(({ session_id }) => session_id))).toEqual(new Set([outcome.session]));
  });
});
