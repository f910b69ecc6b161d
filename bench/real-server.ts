// Approvals a second on a real `new-turn` TrueForge, against a client that reads nothing and allows every call at once.
// Arguments: the URL of an empty server on this machine, and the number of rounds.
import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../fixtures/control-plane.js';
import { startChainAgent } from './support/chain-agent.js';
import { RULES, until } from './support/scene.js';
import { startSubject } from './support/subject.js';

const [url, rounds = '3'] = process.argv.slice(2);
const [SESSIONS, CHAIN] = [20, 20];
const NAME = 'bridge-bench';
const FIRST_MESSAGE = [{ type: 'user.message', content: 'Go.' }];

interface Frame {
  turn_id: string;
  state: { required_actions?: { thread_id: string; tool_calls: { id: string }[] }[] };
}

async function request(method: string, path: string, body?: object): Promise<string> {
  const headers = body && { 'content-type': 'application/json' };
  const reply = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${await reply.text()}`);
  return reply.text();
}

const dataOf = <Data>(text: string): Data => (JSON.parse(text) as { data: Data }).data;

/** Each answer's reply streams the next turn, whose last frame names the next call. */
async function allowAtOnce(sessionId: string, { reads = false } = {}): Promise<void> {
  let previous_turn_id: string | undefined;
  for (let input: object[] = FIRST_MESSAGE; input.length > 0;) {
    const text = await request('POST', `/sessions/${sessionId}/turns`, { previous_turn_id, stream: true, input });
    if (reads) await request('GET', `/sessions/${sessionId}/events?limit=8`);
    const frames = text.split('\n').filter((line) => line.startsWith('data: '));
    const [first, last] = [frames[0]!, frames.at(-1)!].map((line) => JSON.parse(line.slice(6)) as Frame);
    previous_turn_id = first!.turn_id;
    input = (last!.state.required_actions ?? []).flatMap(({ thread_id, tool_calls }) =>
      tool_calls.map(({ id }) => ({
        type: 'user.tool_approval',
        thread_id,
        tool_call_id: id,
        approval: { status: 'allow' },
      })),
    );
  }
}

const leaveToDaemon = (sessionId: string): Promise<unknown> =>
  request('POST', `/sessions/${sessionId}/turns`, { stream: false, input: FIRST_MESSAGE });

if (!url || dataOf<unknown[]>(await request('GET', '/sessions')).length > 0) {
  console.error('Give the URL of a TrueForge server that has no sessions, since the daemon would answer them.');
  process.exit(2);
}
const agent = await startChainAgent(CHAIN);
const controlPlane = await startControlPlane({ rules: RULES, record: false });

/** From the first turn's start until the last call has run. */
async function rateOf(drive: (sessionId: string) => Promise<unknown>): Promise<number> {
  const spec = { model: { name: `${NAME}/chain` }, mcp_servers: [{ name: NAME, preload: true }] };
  const create = async (): Promise<string> =>
    dataOf<{ id: string }>(await request('POST', '/sessions', { agent: { spec } })).id;
  const ids = await Promise.all(Array.from({ length: SESSIONS }, create));
  try {
    agent.ranAt.length = 0;
    const start = performance.now();
    await Promise.all(ids.map((id) => drive(id)));
    await until(() => agent.ranAt.length >= SESSIONS * CHAIN);
    await sleep(500);
    if (agent.ranAt.length !== SESSIONS * CHAIN)
      throw new Error(`${agent.ranAt.length} of ${SESSIONS * CHAIN} calls ran.`);
    return (agent.ranAt.length * 1000) / (agent.ranAt.at(-1)! - start);
  } finally {
    for (const id of ids) await request('DELETE', `/sessions/${id}`);
  }
}

async function rateOfDaemon(): Promise<number> {
  const daemon = startSubject('bridge', { ...controlPlane.env, TRUEFORGE_BASE_URL: url! });
  try {
    await sleep(2000);
    return await rateOf(leaveToDaemon);
  } finally {
    await daemon.stop();
  }
}

try {
  const models = [{ model_id: 'chain', name: 'chain', properties: {} }];
  await request('PUT', '/settings/model-providers', {
    manifest: { type: 'custom', name: NAME, base_url: `${agent.url}/v1`, models },
  });
  await request('PUT', '/settings/mcp-servers', {
    manifest: { type: 'remote', name: NAME, url: `${agent.url}/mcp`, description: 'A tool that does nothing' },
  });
  // Warms the server up.
  await rateOf(allowAtOnce);
  console.log(
    '| Round | trueforge-bridge, approvals a second | A client that allows at once | Share | If it also reads the events | Share |',
  );
  console.log(`|${' --- |'.repeat(6)}`);
  for (let round = 1; round <= Number(rounds); round++) {
    const [ours, most] = [await rateOfDaemon(), await rateOf(allowAtOnce)];
    const reading = await rateOf((id) => allowAtOnce(id, { reads: true }));
    const against = (rate: number): string => `${rate.toFixed(1)} | ${((100 * ours) / rate).toFixed(0)}%`;
    console.log(`| ${round} | ${ours.toFixed(1)} | ${against(most)} | ${against(reading)} |`);
  }
} finally {
  agent.close();
  await controlPlane.close();
}
