import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { BehaviorSubject, firstValueFrom, of } from 'rxjs';
import { refusalText } from '../../src/core/gatekeeper.js';
import { baselineSops } from '../../src/policy/baseline.js';
import { emptyHistory } from '../../src/policy/history.js';
import { loadSops } from '../../src/policy/sop-folder.js';
import { gatekeepers } from '../../streams/gatekeepers.js';
import { eventually, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';
import { collect, connected, proposed } from '../support/gate.js';

const remote = (argPattern, action = 'block') => ({
  id: argPattern,
  toolPattern: '^shell$',
  argPattern,
  action,
  reason: 'No.',
});
const local = (title) => loadSops(scratch({ 'rule.md': `---\ntitle: ${title}\n---\n` }));
const BUILT_IN = baselineSops().flatMap(({ rules }) => rules).length;
const none = of(loadSops(undefined));
const judge = (gatekeeper, command) => gatekeeper.byRules(proposed({ command }), emptyHistory());
const fetches = (server) => server.requests.filter(({ route }) => route === 'rules').length;

it('follows local rules with no control plane, and reports a fault once', () => {
  const problems = [];
  const localRules = new BehaviorSubject(local('BLOCK:shell WHERE alpha:No.'));
  const seen = collect(gatekeepers({ localRules, onProblem: (problem) => problems.push(problem) }));
  const broken = local('BLOCK:shell WHERE (rm:No.');
  localRules.next(broken);
  localRules.next(broken);
  expect([judge(seen[0], 'alpha').decision, judge(seen[0], 'ls').decision]).toEqual(['deny', 'allow']);
  expect(seen[0].byHookGate).toBeUndefined();
  expect(problems).toMatchObject([{ source: 'local rules', message: expect.stringContaining('rule.md:2') }]);
});

it('judges nothing before the first rules load, then keeps the last good set', async () => {
  const setup = await connected({ rules: [remote('alpha')] });
  const { server, problems } = setup;
  server.fail('rules', 'html');
  const seen = collect(gatekeepers({ ...setup, localRules: of(local('BLOCK:shell WHERE gamma:No.')), refreshMs: 10 }));
  await eventually(() => expect(fetches(server)).toBeGreaterThan(2));
  expect([seen.length, problems.length, problems[0].fatal]).toEqual([0, 1, undefined]);

  server.recover();
  await eventually(() => expect(seen).toHaveLength(1));
  expect(['alpha', 'beta', 'gamma'].map((command) => judge(seen[0], command).decision)).toEqual([
    'deny',
    'allow',
    'deny',
  ]);
  expect(seen[0].ruleCount).toBe(2 + BUILT_IN);

  server.fail('rules', { status: 401 }, 2);
  const before = fetches(server);
  await eventually(() => expect(fetches(server)).toBeGreaterThan(before + 4));
  expect(seen).toHaveLength(1);
  expect(problems.slice(1)).toEqual([{ source: 'control plane', message: expect.stringContaining('stay in force') }]);

  server.rules = [remote('beta')];
  await eventually(() => expect(judge(seen.at(-1), 'beta').decision).toBe('deny'));
});

it.each([{ apiKey: 'wrong' }, { workspaceId: 'ws_other' }])('calls %j fatal at the start', async (client) => {
  const setup = await connected({ workspaceId: 'ws_1' }, client);
  collect(gatekeepers({ ...setup, localRules: none }));
  const fatal = { fatal: true, message: expect.stringContaining('Intutic rejected') };
  await eventually(() => expect(setup.problems).toMatchObject([fatal]));
});

it('denies the tools that a broken block rule names, and reports it', async () => {
  const setup = await connected({ rules: [remote('(rm')] });
  const gatekeeper = await firstValueFrom(gatekeepers({ ...setup, localRules: none }));
  expect(judge(gatekeeper, 'ls').decision).toBe('deny');
  expect(gatekeeper.byRules(proposed({}, { tool: 'search' }), emptyHistory()).decision).toBe('allow');
  expect(setup.problems).toMatchObject([{ source: 'control plane' }]);
});

it('puts a held call to the hook gate, and hides reasons from the agent of an opaque workspace', async () => {
  const setup = await connected({
    rules: [remote('alpha'), remote('beta', 'require_approval')],
    interventionMode: 'OPAQUE',
    hookGate: () => ({ allowed: false, reason: 'Held by the registry.', code: 'SERVER_HELD' }),
  });
  const gatekeeper = await firstValueFrom(gatekeepers({ ...setup, localRules: none }));
  const refused = await firstValueFrom(gatekeeper.byHookGate(proposed({}), judge(gatekeeper, 'beta')));
  expect(refused).toMatchObject({ decision: 'deny', code: 'SERVER_HELD', reason: 'Held by the registry.' });
  expect(refusalText(refused)).toBe(refusalText(judge(gatekeeper, 'alpha')));
  expect(refusalText(gatekeeper.byRules(proposed([]), emptyHistory()))).toContain('could not be read');
});

it('can do without the hook gate and the remote rules', async () => {
  const setup = await connected();
  const [gatekeeper] = collect(gatekeepers({ ...setup, localRules: none, useHookGate: false, useRemoteRules: false }));
  expect([gatekeeper.byHookGate, gatekeeper.ruleCount]).toEqual([undefined, BUILT_IN]);
  expect(judge(gatekeeper, 'rm -rf /')).toMatchObject({ decision: 'deny', rule_id: 'baseline-wipe-root' });
});

describe('a process that never unsubscribes', () => {
  const script = `
    import { of } from 'rxjs';
    import { ControlPlane } from './dist/src/integrations/intutic/client.js';
    import { emptyHistory } from './dist/src/policy/history.js';
    import { loadSops } from './dist/src/policy/sop-folder.js';
    import { undiciJsonClient } from './dist/src/util/http/undici-client.js';
    import { gatekeepers } from './dist/streams/gatekeepers.js';
    const { INTUTIC_CONTROL_PLANE_URL: baseUrl, INTUTIC_API_KEY: apiKey } = process.env;
    const controlPlane = new ControlPlane({ client: undiciJsonClient(), baseUrl, apiKey, workspaceId: 'ws_1' });
    const call = ${JSON.stringify(proposed({}))};
    gatekeepers({ localRules: of(loadSops(undefined)), controlPlane, onProblem() {} }).subscribe((gate) =>
      gate.byHookGate(call, gate.byRules(call, emptyHistory())).subscribe(({ decision }) => console.log(decision)),
    );`;
  const run = ({ env }) =>
    promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
      cwd: ROOT,
      env: { ...LOOPBACK_ENV, ...env },
      timeout: 25_000,
    });

  it('lives while a call waits in the queue, and then exits', async () => {
    const { server } = await connected();
    server.fail('hook-gate', '429', 1);
    expect((await run(server)).stdout).toBe('allow\n');
  });

  it('exits although the rules never load', async () => {
    const { server } = await connected();
    server.fail('rules', '502');
    expect((await run(server)).stdout).toBe('');
    expect(fetches(server)).toBeGreaterThan(0);
  });
});
