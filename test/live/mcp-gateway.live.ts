// The simulator calls no MCP server, so these cases have no twin on it.
import { describe, expect, it } from '@jest/globals';
import { oneByOne, subAgent, together } from '../../fixtures/simulator/index.js';
import { isCounted } from '../../src/journal/events.js';
import { connect, textOf } from '../mcp/support.js';
import { eventually } from '../support/cli.js';
import { relayTo } from '../support/relay.js';
import { allow } from './api.js';
import { message, specWith, unbroken } from './gateway-support.js';
import { behindGateway, manifestsOf } from './mcp-support.js';
import { commandsRun } from './server-cases.js';
import { slowAnswers } from './slow-answers.js';
import { MODELS, realTarget, useTarget } from './targets.js';
import { OPS, shell, unlisted } from './tools.js';

const NO_SELECTORS = { spec: specWith([]) };
const WATCHER_ALONE = { BRIDGE_GATEWAY_PORT: 'off' };
const TWO_AN_HOUR = { 'two.md': '---\nmax_calls: shell <= 2\nper: tool\nwindow: 1h\n---\n' };
const LIST_TOOLS = { server: null, tool: 'list_tools', input: { mcp_server: OPS } };

const ERROR = JSON.stringify({ error: { message: 'No.' } });
const refusal = (status) =>
  `HTTP/1.1 ${status} No\r\ncontent-type: application/json\r\ncontent-length: ${ERROR.length}\r\n\r\n${ERROR}`;
const told = (session) => session.told.map(({ content }) => content).join('\n');
const wrapped = (command) => shell(command, { wrapped: true });

describe('the MCP gateway behind a real server', () => {
  const target = useTarget(realTarget);
  const toolsRun = () => target.executions().map(({ tool }) => tool);

  it('stops a denied tool with no annotations and no selectors, and knows its session, agent and user', async () => {
    const serve = await behindGateway(target);
    await target.api.must('POST', '/agents', { name: 'bridge-live-agent', manifest: specWith([]) });
    const script = oneByOne(unlisted('wipe_disk', {}), subAgent('reader', oneByOne(unlisted('read_file', {}))));
    const session = await target.run(script, { agent: 'bridge-live-agent' });
    await session.ended();

    expect(toolsRun()).toEqual(['read_file']);
    expect(told(session)).toContain('Disks are wiped by people.');
    const { created_by: user } = await target.api.must('GET', session.path);
    const whose = { source: 'mcp', session_id: session.id, agent: 'bridge-live-agent', user };
    expect(serve.verdicts()).toMatchObject([
      { ...whose, decision: 'deny' },
      { ...whose, decision: 'allow' },
    ]);
    // The watcher sees both results, and takes neither for a call that ran unjudged.
    await eventually(async () => {
      const observed = (await serve.entries('observed')).map(({ tool, paired_call }) => [tool, paired_call?.source]);
      expect(observed).toEqual([
        ['read_file', 'mcp'],
        ['create_sub_agent', undefined],
      ]);
    });
  });

  it("holds a call that never pauses, and obeys a halt on TrueForge's session", async () => {
    const serve = await behindGateway(target);
    const session = await target.run(oneByOne(shell('bounce web'), shell('bounce db')), NO_SELECTORS);
    await serve.decide(await serve.holdAt('mcp'), 'approve');
    await eventually(() => expect(serve.codes()).toHaveLength(3));
    await serve.cli('halt', '--session', session.id);
    await session.ended();
    expect(commandsRun(target)).toEqual(['bounce web']);
    expect(serve.codes()).toEqual(['mcp HELD', 'mcp HOLD_APPROVED', 'mcp HELD', 'mcp HALTED']);
  });

  it('lets a held call through once when the model makes it again, and takes no notice for a run', async () => {
    const serve = await behindGateway(target, { env: { BRIDGE_MCP_HOLD_WAIT_MS: '0' } });
    const again = oneByOne(shell('bounce web'), shell('bounce web'));
    const session = await target.run([...again, { content: 'It waits.' }, ...again], NO_SELECTORS);
    await session.ended();
    await eventually(async () =>
      expect(await serve.entries('finished')).toMatchObject([{ ran: false }, { ran: false }]),
    );
    await serve.decide(await serve.holdAt('mcp'), 'approve');
    await session.startTurn(message('Try again.'));
    await eventually(() => expect(serve.codes()).toEqual(['mcp HELD', 'mcp HOLD_APPROVED', 'mcp HELD']));
    await session.ended();
    expect(commandsRun(target)).toEqual(['bounce web']);
  });

  it.each([
    ['a preloaded tool', [shell('bounce web')]],
    ['a wrapped call', [LIST_TOOLS, wrapped('bounce web')]],
    ['a wrapped call whose MCP session TrueForge does not store', [wrapped('bounce web')]],
  ])('runs %s once on one approval at its pause', async (_name, calls) => {
    const serve = await behindGateway(target);
    const session = await target.run(oneByOne(...calls));
    await serve.decide(await serve.holdAt('watcher'), 'approve');
    await session.ended();

    expect(commandsRun(target)).toEqual(['bounce web']);
    expect(serve.codes()).toEqual(['watcher HELD', 'watcher HOLD_APPROVED', 'mcp HOLD_APPROVED']);
    expect(
      serve
        .verdicts()
        .map((each) => [each.session_id, isCounted(each)])
        .at(-1),
    ).toEqual([session.id, false]);
    expect(await serve.cli('verify')).toMatchObject({ code: 0 });
  });

  it("keeps a pause's approval from another key that makes the same call first", async () => {
    const answers = await slowAnswers(target);
    const serve = await behindGateway(target, { url: answers.url, env: { BRIDGE_MCP_HOLD_WAIT_MS: '0' } });
    const headers = { authorization: `Bearer ${await serve.keyOf('eve', 'eve')}` };
    const stranger = await connect(`${serve.url()}/mcp/${OPS}`, { headers });
    const session = await target.run(oneByOne(wrapped('bounce web')));
    await serve.decide(await serve.holdAt('watcher'), 'approve');
    await answers.sent();
    expect(textOf(await stranger.call('shell', { command: 'bounce web' }))).toContain('waits for approval');
    answers.release();
    await session.ended();
    expect(commandsRun(target)).toEqual(['bounce web']);
  });

  it.each([
    ['can', false],
    ['cannot, as under sign-in,', true],
  ])('needs one approval behind the TrueForge gateway, where the bridge %s list sessions', async (_name, refuses) => {
    const relay = await relayTo(target.url);
    const serve = await behindGateway(target, { url: relay.url });
    relay.onRequest = (bytes, { client }) =>
      !refuses || !/^GET \/api\/v1\/sessions[ ?]/.test(String(bytes)) || void client.write(refusal(401));
    const { session, stream } = await serve.chat(oneByOne(shell('bounce web')));
    await serve.decide(await serve.holdAt('gateway'), 'approve');
    await unbroken(stream);
    expect(commandsRun(target)).toEqual(['bounce web']);
    expect(serve.verdicts().at(-1)).toMatchObject({ source: 'mcp', code: 'HOLD_APPROVED', session_id: session.id });
  });

  it('runs an approved call once when its server has lost the session, and TrueForge makes it again', async () => {
    const tools = await relayTo((await manifestsOf(target))[OPS].url);
    const manifest = { ...(await manifestsOf(target))[OPS], url: tools.url };
    await target.api.must('PUT', '/settings/mcp-servers', { manifest });
    const serve = await behindGateway(target);
    let refused = 0;
    tools.onRequest = (bytes, { client, server }) => {
      if (!String(bytes).includes('"tools/call"') || refused++ > 0) return true;
      client.end(refusal(404));
      server.destroy();
    };
    const session = await target.run(oneByOne(shell('bounce web')));
    await serve.decide(await serve.holdAt('watcher'), 'approve');
    await session.ended();
    expect([refused, commandsRun(target)]).toEqual([2, ['bounce web']]);
  });

  it.each([
    ['pauses', {}],
    ['does not pause', NO_SELECTORS],
  ])('counts once a call that %s, even beside its equal', async (_name, agent) => {
    await behindGateway(target, { rules: TWO_AN_HOUR });
    await (await target.run(together(shell('ls'), shell('ls')), agent)).ended();
    await (await target.run(oneByOne(shell('pwd')), agent)).ended();
    expect(commandsRun(target)).toEqual(['ls', 'ls']);
  });

  it.each([
    ['pauses', undefined, ['watcher HOLD_APPROVED', 'mcp HOLD_APPROVED']],
    ['does not pause', [], ['mcp HOLD_APPROVED']],
  ])('runs a call that %s once on one approval at the proxy', async (_name, selectors, later) => {
    const provide = (base_url) =>
      target.api.must('PUT', '/settings/model-providers', {
        manifest: { type: 'openai', base_url, auth: { api_key: 'made-up' }, models: MODELS },
      });
    const serve = await behindGateway(target, { proxy: true });
    await provide(`${serve.proxyUrl}/v1`);
    serve.upstream.play([{ calls: [{ name: 'shell', input: { command: 'bounce web' } }] }, { text: 'Done.' }]);
    const session = await target.run([], {
      spec: { ...specWith(selectors, [OPS]), model: { name: 'openai/scripted' } },
    });
    await serve.decide(await serve.holdAt('proxy'), 'approve');
    await session.ended();
    expect(commandsRun(target)).toEqual(['bounce web']);
    expect(serve.codes()).toEqual(['proxy HELD', 'proxy HOLD_APPROVED', ...later]);
  });

  describe.each([
    ['a preloaded tool', shell],
    ['a wrapped call', wrapped],
  ])('and a client that approves %s by hand', (_name, call) => {
    const approveByHand = async (session) => session.answer(await session.paused(), [allow('call_1')]);

    it("does not run it after a person's denial", async () => {
      const answers = await slowAnswers(target);
      const serve = await behindGateway(target, { url: answers.url, env: WATCHER_ALONE });
      const session = await target.run(oneByOne(call('bounce web')));
      await serve.decide(await serve.holdAt('watcher'), 'deny');
      await answers.sent();
      await approveByHand(session);
      await session.ended();

      expect(commandsRun(target)).toEqual([]);
      expect(serve.codes()).toEqual(['watcher HELD', 'watcher HOLD_DENIED', 'mcp DENIED_AT_PAUSE']);
      expect(told(session)).toContain('Denied by operator');
    });

    it('keeps it held, and counts it once', async () => {
      const serve = await behindGateway(target, { env: WATCHER_ALONE, rules: TWO_AN_HOUR });
      const session = await target.run(oneByOne(call('bounce web')));
      await serve.holdAt('watcher');
      await approveByHand(session);
      const hold = await serve.holdAt('mcp');
      expect(commandsRun(target)).toEqual([]);
      await serve.decide(hold, 'approve');
      await session.ended();
      await (await target.run(oneByOne(shell('ls'), shell('pwd')))).ended();
      expect(commandsRun(target)).toEqual(['bounce web', 'ls']);
    });

    it("runs it once, though the watcher's answer comes too", async () => {
      const answers = await slowAnswers(target);
      const serve = await behindGateway(target, { url: answers.url, env: WATCHER_ALONE });
      const session = await target.run(oneByOne(call('ls')));
      await answers.sent();
      await approveByHand(session);
      await session.ended();
      answers.release();

      await eventually(() => expect(serve.codes()).toEqual(['watcher ALLOWED', 'mcp ALLOWED', 'mcp ALREADY_RUN']));
      await session.ended();
      expect(commandsRun(target)).toEqual(['ls']);
    });
  });

  it('runs no blocked call and none twice, beside a client that approves everything at once', async () => {
    await behindGateway(target, { env: WATCHER_ALONE });
    const allowed = Array.from({ length: 20 }, (_, at) => `ls ${at}`);
    const commands = allowed.flatMap((command) => [command, command.replace('ls', 'rm -rf')]);
    async function chat(command, at) {
      const preload = at % 4 < 2;
      const spec = { ...specWith(), mcp_servers: [{ name: OPS, preload }] };
      const session = target.api.session((await target.api.must('POST', '/sessions', { agent: { spec } })).id);
      const prompt = target.promptFor(oneByOne(shell(command, { wrapped: !preload })));
      const { frames } = await session.streamTurn(message(prompt), 'none');
      while (frames.at(-1)?.type !== 'turn.done') await new Promise((resolve) => setTimeout(resolve, 1));
      await session.startTurn([allow('call_1')], frames[0].turn_id);
      return session;
    }
    const sessions = [];
    for (let at = 0; at < commands.length; at += 5)
      sessions.push(
        ...(await Promise.all(commands.slice(at, at + 5).map((command, more) => chat(command, at + more)))),
      );
    for (const session of sessions) await session.ended();

    expect(commandsRun(target).sort()).toEqual(allowed.sort());
  });

  it('runs nothing for TrueForge while its sessions cannot be read', async () => {
    const { url, relay } = await slowAnswers(target);
    const serve = await behindGateway(target, { url, env: WATCHER_ALONE });
    relay.onRequest = (_bytes, { server }) => void server.destroy();
    await (await target.run(oneByOne(shell('ls')), NO_SELECTORS)).ended();
    expect([commandsRun(target), serve.codes()]).toEqual([[], ['mcp GOVERNANCE_UNAVAILABLE']]);
  });
});
