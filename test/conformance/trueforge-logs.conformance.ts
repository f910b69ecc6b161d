import { resolve } from 'node:path';
import { expect, it } from '@jest/globals';
import { cli, jsonLines, scratch } from '../support/cli.js';

// Logs that two other projects captured from real servers and models, both MIT-licensed:
// github.com/Asmi611/forge-agent (0.185.1, same-turn) and github.com/SrikarNarra16/forge-agent (0.182, new-turn).
const logPath = (name) => resolve(process.env.SUITE_TARGET, 'trueforge-logs', name);
const sameTurn = (name) => logPath(`Asmi611-forge-agent/03-${name}.jsonl`);

const SOPS = scratch({
  'block.md': '---\ntitle: BLOCK:^(gated_echo|echo_write)$ WHERE "(one|b)":Not that text.\n---\n',
  'hold.md': '---\ntitle: REQUIRE_APPROVAL:^gated_echo$ WHERE "c":Ask first.\n---\n',
});

async function replay(files, notes = '') {
  const { code, stdout, stderr } = await cli(['replay', ...files, '--sops', SOPS, '--json']);
  expect({ code, stderr }).toEqual({ code: 0, stderr: notes });
  return jsonLines(stdout);
}

const echo = (turn_id, tool_call_id, text, decision) => ({
  event: 'verdict',
  turn_id,
  thread_id: 'main',
  tool_call_id,
  server: 'forge-spike',
  tool: 'gated_echo',
  input: { text },
  decision,
});

const DENIED = [echo('01m7cn27r3n6tj4cd78v27deaf', 'call_13275446802091080223', 'one', 'deny')];
const PARALLEL = [
  echo('01m7d1j72azrms4970t7q33t01', 'call_8616358205509696178', 'a', 'allow'),
  echo('01m7d1j72azrms4970t7q33t01', 'call_8616358205509697283', 'b', 'deny'),
  echo('01m7d1j72azrms4970t7q33t01', 'call_8616358205509694292', 'c', 'hold'),
];

it.each([
  [['deny-resume-sse'], DENIED],
  [['deny-resume'], DENIED],
  [['deny-turn1'], [echo('01m7chwe7krr3pdkjmndykq3zp', 'call_11681734858318991206', 'one', 'deny')]],
  [['parallel-turn1'], PARALLEL],
  [['parallel-turn1', 'parallel-resume-sse'], PARALLEL],
])('judges each call of %j once', async (names, expected) => {
  const files = names.map(sameTurn);
  expect(await replay(files)).toMatchObject(expected.map((verdict) => ({ ...verdict, session_id: files[0] })));
});

it('denies the calls of a log that lacks their message', async () => {
  expect(await replay([sameTurn('parallel-resume-sse')])).toMatchObject(
    PARALLEL.map(({ tool_call_id }) => ({ tool_call_id, decision: 'deny', code: 'UNREADABLE_CALL' })),
  );
});

it("judges a log saved through TrueForge's SDK, with its requests between the events", async () => {
  const file = logPath('SrikarNarra16-forge-agent/c_parallel.jsonl');
  const write = (...call) => ({
    ...echo('01m6d7grhvycym7c5vfv82wwzp', ...call),
    session_id: '<session>',
    server: 'forge-spike-mcp',
    tool: 'echo_write',
  });
  expect(await replay([file], `${file}: skipped 2 lines that hold no event.\n`)).toMatchObject([
    write('call_00_ET_QZEEiKPBou8i4iSO13R43809', 'one', 'deny'),
    write('call_01_ET_Uy5xwyvTlr0jKGEQNTsV1611', 'two', 'allow'),
  ]);
});
