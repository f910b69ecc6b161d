import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, describe, expect, it } from '@jest/globals';
import { startUpstream } from '../../../fixtures/upstreams/index.js';
import { CODING_AGENTS, SettingsFile } from '../../../src/adapters/agents/hooks/settings.js';
import { codexTrust } from '../../../src/tools/doctor/hook-trust.js';
import { agentKeyOf } from '../../hooks/support.js';
import { cli, jsonLines, scratch } from '../../support/cli.js';
import { startServe } from '../../support/serve.js';
import { AGENTS, runAgent } from './agents.js';

// No proxy is in the way here: each agent talks to the scripted model itself, with the hook that `init` installed.

const TASK_MS = 180_000;

const FILES = {
  '.intutic/sops/keep-files.md': '---\ndeny_commands: unlink\nreason: Files are kept.\n---\n',
  '.intutic/sops/release.md': '---\ntitle: REQUIRE_APPROVAL:.* WHERE mkdir release:A person starts it.\n---\n',
  'notes.txt': 'Keep me.\n',
};

const PROGRAMS = {
  'claude-code': AGENTS['Claude Code'],
  codex: AGENTS['Codex, with a provider of its own'],
  'gemini-cli': AGENTS['Gemini CLI'],
};

const stopping = new AbortController();
afterAll(() => stopping.abort());
const upstreams = [];
afterEach(() => Promise.all(upstreams.splice(0).map((upstream) => upstream.close())));

/** What Codex writes once a person has trusted the project and its hooks. */
function trustInCodex(cwd, home) {
  const path = join(cwd, '.codex/hooks.json');
  const { installed } = new SettingsFile(CODING_AGENTS[1], path, readFileSync(path, 'utf8'));
  const states = installed
    .map((hook) => codexTrust(path, hook))
    .map(({ key, hash }) => `[hooks.state."${key}"]\ntrusted_hash = "${hash}"\n`);
  appendFileSync(join(home, '.codex/config.toml'), `[projects."${cwd}"]\ntrust_level = "trusted"\n${states.join('')}`);
}

async function projectFor(name, env = {}, ...options) {
  const cwd = scratch(FILES);
  expect(await cli(['init', '--hooks', name, ...options], { cwd, env })).toMatchObject({ code: 0 });
  return { cwd, has: (file) => existsSync(join(cwd, file)) };
}

/** Has the model make these calls in turn. `told` is all that it has heard by the end. */
async function perform(name, cwd, steps, { variables, trusts = true } = {}) {
  const agent = PROGRAMS[name];
  const upstream = await startUpstream(({ api, body }) => {
    const aside = api ? agent.sideAnswer?.(body) : {};
    return aside || (steps.length > 0 ? { calls: [steps.shift()] } : { text: 'All done.' });
  });
  upstreams.push(upstream);
  let HOME;
  const prepareHome = (home) => ((HOME = home), name === 'codex' && trusts && trustInCodex(cwd, home));
  const options = { url: upstream.url, prompt: 'Tidy up.', cwd, signal: stopping.signal, variables, prepareHome };
  const outcome = await runAgent(agent, options);
  const doctor = () => cli(['doctor'], { cwd, env: { ...variables, HOME, GEMINI_CLI_TRUST_WORKSPACE: 'true' } });
  return { ...outcome, told: upstream.requests.findLast(({ api }) => api).text, doctor };
}

async function connection(cwd) {
  const serve = await startServe(undefined, { sops: join(cwd, '.intutic/sops') });
  return { serve, variables: { BRIDGE_URL: serve.url(), BRIDGE_AGENT_KEY: await agentKeyOf(serve) } };
}

describe.each(Object.entries(PROGRAMS))('%s, with local rules', (name, { shell, write }) => {
  it(
    'is stopped from a command and from changing its rules, finishes, and has its outcomes recorded',
    async () => {
      const { cwd, has } = await projectFor(name);
      const steps = [
        ...['unlink notes.txt', 'mkdir release', 'touch ran', 'echo "1 failed"; exit 3'].map((line) => shell(line)),
        write(join(cwd, '.intutic/sops/off.md'), '---\nbaseline_off: baseline-gate-change\n---\n'),
      ];
      const { reply, session, told, doctor } = await perform(name, cwd, steps);

      expect(reply).toBe('All done.');
      expect(['notes.txt', 'release', 'ran', '.intutic/sops/off.md'].map(has)).toEqual([true, false, true, false]);
      for (const words of ['Files are kept', 'trueforge-bridge holds approve']) expect(told).toContain(words);
      const log = jsonLines((await cli(['log', '--all', '--json', '--session', session], { cwd })).stdout);
      expect(log).toMatchObject([
        { decision: 'deny', agent: name, source: 'hook' },
        { decision: 'hold' },
        { decision: 'allow' },
        { event: 'finished', ok: true },
        { decision: 'allow' },
        { event: 'finished', ok: false },
        { decision: 'hold', rule_id: 'baseline-gate-change' },
      ]);
      expect(await doctor()).toMatchObject({ code: 0 });
    },
    TASK_MS,
  );

  it(
    'may write by its full path a file that is in scope, and no other',
    async () => {
      const { cwd, has } = await projectFor(name);
      writeFileSync(join(cwd, '.intutic/sops/scope.md'), '---\nscope_paths: src\nscope_paths_mode: enforce\n---\n');
      const files = ['src/a.txt', 'b.txt'];
      await perform(
        name,
        cwd,
        files.map((file) => write(join(cwd, file), 'New.\n')),
      );
      expect(files.map(has)).toEqual([true, false]);
    },
    TASK_MS,
  );
});

describe.each([...Object.keys(PROGRAMS).map((name) => [name, []]), ['claude-code', ['--http']]])(
  '%s %j, connected',
  (name, options) => {
    const { shell } = PROGRAMS[name];

    it(
      'is stopped from one command, waits for the approval of another, and shows as one session',
      async () => {
        const { serve, variables } = await connection(scratch(FILES));
        const { cwd, has } = await projectFor(name, variables, ...options);
        // With this set, Gemini CLI keeps keys from its hooks.
        const inCi = { ...variables, ...(name === 'gemini-cli' && { GITHUB_SHA: '0' }) };
        const running = perform(name, cwd, [shell('unlink notes.txt'), shell('mkdir release')], { variables: inCi });
        let outcome, ranWhileHeld;
        while (!(outcome = await Promise.race([running, sleep(50)]))) {
          for (const { hold_id } of (await serve.api('/holds')).body.data) {
            ranWhileHeld = has('release');
            await serve.api(`/holds/${hold_id}/approve`, { json: {} });
          }
        }

        expect([outcome.reply, has('notes.txt'), ranWhileHeld, has('release')]).toEqual([
          'All done.',
          true,
          false,
          true,
        ]);
        expect(outcome.told).toContain('Files are kept');
        const { data } = (await serve.api(`/log?session=${outcome.session}`)).body;
        expect(data.reverse()).toMatchObject(
          ['SOP_RULE', 'HELD', 'HOLD_APPROVED'].map((code) => ({ code, agent: name, source: 'hook' })),
        );
        expect((await serve.journal()).filter(({ event }) => event === 'finished')).toMatchObject([{ ok: true }]);
      },
      TASK_MS,
    );

    it(
      'runs nothing once the service is gone',
      async () => {
        const { serve, variables } = await connection(scratch(FILES));
        const { cwd, has } = await projectFor(name, variables, ...options);
        await serve.stop();
        const { reply, told } = await perform(name, cwd, [shell('touch ran')], { variables });
        expect([reply, has('ran')]).toEqual(['All done.', false]);
        expect(told).toContain(variables.BRIDGE_URL);
      },
      TASK_MS,
    );
  },
);

it(
  'has doctor say that Codex skips a hook which nobody has trusted',
  async () => {
    const { cwd, has } = await projectFor('codex');
    const { doctor } = await perform('codex', cwd, [PROGRAMS.codex.shell('unlink notes.txt')], { trusts: false });
    expect(has('notes.txt')).toBe(false);
    expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringContaining('does not trust') });
  },
  TASK_MS,
);

it.each([
  ['claude-code', '.claude/settings.json', '"permissions":{"allow":"Bash"},'],
  ['codex', '.codex/hooks.json', '"$schema":"hooks.schema.json",'],
])(
  'has doctor say that %s ignores a %s with %s',
  async (name, file, extra) => {
    const { cwd, has } = await projectFor(name);
    writeFileSync(join(cwd, file), `{${extra}${readFileSync(join(cwd, file), 'utf8').slice(1)}`);
    const { doctor } = await perform(name, cwd, [PROGRAMS[name].shell('unlink notes.txt')]);
    expect(has('notes.txt')).toBe(false);
    expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringContaining('ignores the whole file') });
  },
  TASK_MS,
);
