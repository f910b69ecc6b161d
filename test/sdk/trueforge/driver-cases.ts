import { expect, it } from '@jest/globals';
import { oneByOne, question, subAgent, together } from '../../../fixtures/simulator/script.js';
import { install } from '../../../src/sdk/gate.js';
import { resumeTurn, runTurn } from '../../../src/sdk/trueforge.js';
import { OPS, shell, unlisted, WAREHOUSE } from '../../live/tools.js';
import { gateWith } from '../support.js';

const NO_PUSH = 'deny_commands: git push\ndeny_tools: wipe_disk';

/** `open(script)` gives a session whose model plays the script, on the real library or on a stand-in. */
export function driverCases(open) {
  async function setUp(rules, script, config?) {
    const { executions, told, signIn, input, ...host } = await open(script);
    const { gate, verdicts } = gateWith(rules, config);
    const options = { ...host, gate };
    return {
      verdicts,
      signIn,
      session: host.session,
      run: (more?) => runTurn({ ...options, input, ...more }),
      resume: ({ turnId, questions = [] }, more?) =>
        resumeTurn({
          ...options,
          turnId,
          replies: questions.map((each) => ({ ...each, content: 'staging' })),
          ...more,
        }),
      ran: () => executions().map(({ tool, input }) => input.command ?? tool),
      told: () => JSON.stringify(told),
    };
  }

  it('carries on through each pause, streaming every turn', async () => {
    const { run, ran, told, verdicts, session } = await setUp(
      NO_PUSH,
      oneByOne(...['ls', 'git push', 'df'].map((line) => shell(line))),
    );
    const ends = [];
    const outcome = await run({
      onEvent: ({ type }, turnId) => type === 'turn.done' && ends.push(turnId),
      turnId: 'first',
    });
    expect(outcome).toMatchObject({ status: 'done', turnId: ends[3], state: { output: { content: 'Done.' } } });
    expect(ran()).toEqual(['ls', 'df']);
    expect(told()).toContain('[Intutic Governance] BLOCKED: ');
    expect(verdicts.map(({ decision, turn_id }) => [decision, turn_id])).toEqual([
      ['allow', 'first'],
      ['deny', ends[1]],
      ['allow', ends[2]],
    ]);
    expect(verdicts[0]).toMatchObject({ session_id: session.session_id, server: OPS, harnessType: 'trueforge' });
  });

  it('judges what a wrapper or an alias would really run', async () => {
    const rule = `deny_commands: git push\ndeny_tools: mcp__${WAREHOUSE}__shell`;
    const wrapped = await setUp(rule, oneByOne(shell('git push', { wrapped: true }), shell('ls', { wrapped: true })));
    const aliased = await setUp(rule, together(shell('a', { server: WAREHOUSE, alias: 'shell1' }), shell('b')));
    await Promise.all([wrapped.run(), aliased.run()]);
    expect([wrapped.ran(), aliased.ran()]).toEqual([['ls'], ['b']]);
  });

  it('denies arguments that it cannot read', async () => {
    const { run, ran, verdicts } = await setUp(
      NO_PUSH,
      oneByOne(shell('', { arguments: '{"command":' }), shell('', { arguments: '[1]' })),
    );
    await run();
    expect([ran(), verdicts.map(({ code }) => code)]).toEqual([[], ['UNREADABLE_CALL', 'UNREADABLE_CALL']]);
  });

  it('judges the stored call when a message uses an id twice', async () => {
    const { run, ran, verdicts } = await setUp(
      NO_PUSH,
      together(shell('ls', { id: 'a' }), shell('git push', { id: 'a' })),
    );
    await run();
    expect([ran(), verdicts]).toMatchObject([[], [{ input: { command: 'git push' } }]]);
  });

  it('judges the calls beside a paused one, though no request lists them', async () => {
    const { run, ran } = await setUp(
      NO_PUSH,
      together(shell('ls'), unlisted('wipe_disk', {}), unlisted('read_file', {})),
    );
    await run();
    expect(ran().sort()).toEqual(['ls', 'read_file']);
  });

  it.each([
    ['nobody to ask', undefined, []],
    ['a person who approves', () => true, ['ls', 'wipe_disk']],
  ])('settles holds, listed or not, with %s', async (_, onHold, expected) => {
    const script = together(shell('ls'), unlisted('wipe_disk', {}));
    const { run, ran } = await setUp('review_before: shell, wipe_disk', script, { onHold });
    expect([(await run()).status, ran().sort()]).toEqual(['done', expected]);
  });

  it("answers each sub-agent's own thread", async () => {
    const agents = ['ls', 'git push'].map((command, n) => subAgent(`worker${n}`, oneByOne(shell(command))));
    const { run, ran, verdicts } = await setUp(NO_PUSH, together(...agents));
    expect([(await run()).status, ran()]).toEqual(['done', ['ls']]);
    expect(new Set([...verdicts.map(({ thread_id }) => thread_id), 'main']).size).toBe(3);
  });

  it('counts calls that never paused, and takes only a finished call as a prerequisite', async () => {
    const rules = 'requires_before: read_file -> shell\nmax_calls: shell <= 2\nforbid_after: wipe_disk -> shell';
    const script = [
      together(unlisted('read_file', {}), shell('early')),
      together(...['a', 'b', 'c'].map((line) => shell(line))),
    ];
    const ordered = await setUp(rules, script.flat());
    const wiped = await setUp(
      rules,
      oneByOne(unlisted('read_file', {}), shell('a'), unlisted('wipe_disk', {}), shell('b')),
    );
    await Promise.all([ordered.run(), wiped.run()]);
    expect(ordered.ran().sort()).toEqual(['a', 'b', 'read_file']);
    expect(wiped.ran()).toEqual(['read_file', 'a', 'wipe_disk']);
  });

  const ASKING = together(question('Where?'), shell('git push'), shell('ls'), unlisted('wipe_disk', {}));

  it("stops for a question, and judges the rest once the person's reply comes", async () => {
    const { run, resume, ran, told, verdicts } = await setUp(NO_PUSH, ASKING);
    const paused = await run();
    expect(paused).toMatchObject({
      status: 'needs-person',
      questions: [{ threadId: 'main', tool: 'ask_user_question', input: { question: 'Where?' } }],
    });
    expect(ran()).toEqual([]);
    expect([(await resume(paused)).status, ran(), verdicts.length]).toEqual(['done', ['ls'], 3]);
    expect(told()).toContain('staging');
  });

  it('answers a pause once, however often it is resumed', async () => {
    const { run, resume, ran } = await setUp(NO_PUSH, ASKING);
    const paused = await run();
    const outcomes = [...(await Promise.all([resume(paused), resume(paused)])), await resume(paused)];
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['already-answered', 'already-answered', 'done']);
    expect(ran()).toEqual(['ls']);
  });

  it('lets no input from the host answer for the gate', async () => {
    const { run, resume, ran } = await setUp(NO_PUSH, ASKING);
    const paused = await run();
    const approval = {
      type: 'user.tool_approval',
      thread_id: 'main',
      tool_call_id: 'call_2',
      approval: { status: 'allow' },
    };
    const replies = ['call_1', 'call_2'].map((toolCallId) => ({ threadId: 'main', toolCallId, content: 'yes' }));
    await expect(run({ input: [approval] })).rejects.toThrow('only user messages');
    await expect(run({ input: [] })).rejects.toThrow('only user messages');
    await expect(resume(paused, { replies })).rejects.toThrow('Only the gate');
    await expect(resume(paused, { replies: [] })).rejects.toThrow('call_1');
    await expect(resume({ turnId: 'none' })).rejects.toThrow('no turn none');
    expect(ran()).toEqual([]);
  });

  it('stops for a sign-in, and carries on after it', async () => {
    const { run, resume, ran, signIn } = await setUp(NO_PUSH, [
      { signIn: true, calls: [shell('ls'), shell('git push')] },
    ]);
    const paused = await run();
    expect(paused).toMatchObject({ status: 'needs-person', questions: [] });
    expect(paused.signIns[0]).toEqual({ server: expect.any(String), url: expect.stringMatching(/^http/) });
    signIn();
    expect([(await resume(paused)).status, ran()]).toEqual(['done', ['ls']]);
  });

  it('takes up a pause whose answer was never stored, and counts its call once', async () => {
    const { run, resume, ran } = await setUp('max_calls: shell <= 1', oneByOne(shell('ls')));
    await expect(
      run({ turnId: 'first', onEvent: ({ type }) => type === 'turn.done' && JSON.parse('{') }),
    ).rejects.toThrow();
    await expect(resume({ turnId: 'first' }, { resolver: () => JSON.parse('{') })).rejects.toThrow();
    expect([(await resume({ turnId: 'first' })).status, ran()]).toEqual(['done', ['ls']]);
  });

  it('reports a failed model as an outcome, and tries again on request', async () => {
    const { run, resume } = await setUp(NO_PUSH, [{ error: 'Overloaded' }]);
    const outcome = await run();
    expect(outcome).toMatchObject({ status: 'error', state: { message: expect.stringContaining('Overloaded') } });
    expect((await resume(outcome)).turnId).not.toBe(outcome.turnId);
  });

  it('leaves a pause open when the host aborts during a hold, and does not resume what is done', async () => {
    const host = new AbortController();
    const onHold = () => host.signal.aborted || new Promise(() => host.abort());
    const { run, resume, ran } = await setUp('review_before: shell', oneByOne(shell('ls')), { onHold });
    const stopped = await run({ signal: host.signal });
    expect([stopped.status, ran()]).toEqual(['cancelled', []]);
    const finished = await resume(stopped);
    expect([finished.status, ran()]).toEqual(['done', ['ls']]);
    await expect(resume(finished)).rejects.toThrow('nothing to resume');
  });

  it('denies when the gate crashes, and starts nothing with no gate', async () => {
    const { run, ran, told, session } = await setUp(NO_PUSH, oneByOne(shell('ls')));
    await expect(run({ gate: undefined, turnId: 'first' })).rejects.toThrow('No gate configured');
    expect(await session.getTurn('first')).toBeUndefined();
    install({ guard: () => Promise.reject(new Error('out of memory')) });
    await run({ gate: undefined });
    expect([ran(), told()]).toEqual([[], expect.stringContaining('gate crashed (out of memory)')]);
  });
}
