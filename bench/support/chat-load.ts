import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';

/** An answer of text or with a call, whole or streamed at full speed. A slow one trickles until a whole one is asked for. */
export type Kind = 'text' | 'call' | 'stream' | 'streamed-call' | 'slow';

export interface Target {
  readonly port: number;
  readonly headers?: Record<string, string>;
}

export interface Question {
  readonly kind: Kind;
  readonly body: Buffer;
  /** Where each request is given a number of its own, so that the proxy has not seen that message before. */
  readonly stamps: readonly number[];
}

const STAMP = '########';

const TOOLS = ['shell', 'read_file', 'write_file', 'search'].map((name) => ({
  type: 'function',
  function: {
    name,
    description: `Runs ${name} in the project's workspace, and gives back what it printed.`,
    parameters: { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] },
  },
}));

const source = (step: number): string =>
  Array.from(
    { length: 12 },
    (_, n) =>
      `// Sums order ${step * 977 + n}, with "tax".\nexport function total${n}(items) {\n  return items.reduce((sum, item) => sum + item.price * 1.${n}5, 0);\n}\n`,
  ).join('');

/** A coding agent's conversation, of about this size. As with an agent, only its last result is new, unless `allNew`. */
export function question(kind: Kind, bytes: number, allNew = false): Question {
  const messages: object[] = [
    { role: 'user', content: 'The totals are wrong for some orders. Find out why, and fix it.' },
  ];
  for (let step = 0, size = JSON.stringify(TOOLS).length; size < bytes; step++) {
    const id = `call_step_${step}`;
    const called = { name: 'shell', arguments: JSON.stringify({ command: `cat src/orders-${step}.js` }) };
    const turn = [
      {
        role: 'assistant',
        content: 'That file looks right, so I will read the next one and compare how the two round their sums.',
        tool_calls: [{ id, type: 'function', function: called }],
      },
      { role: 'tool', tool_call_id: id, content: `// ${STAMP}\n${source(step)}` },
    ];
    messages.push(...turn);
    size += JSON.stringify(turn).length;
  }
  const stream = kind !== 'text' && kind !== 'call';
  const text = JSON.stringify({ model: 'gpt-4o', stream, tools: TOOLS, messages });
  const stamps = Array.from(text.matchAll(new RegExp(STAMP, 'g')), ({ index }) => index);
  return { kind, body: Buffer.from(text), stamps: allNew ? stamps : stamps.slice(-1) };
}

let asked = 0;

function stamped({ body, stamps }: Question): Buffer {
  const copy = Buffer.from(body);
  const stamp = String(++asked).padStart(STAMP.length);
  for (const at of stamps) copy.write(stamp, at);
  return copy;
}

/** An idle socket is dropped before a server would close it under the next request. */
const agent = new Agent({ keepAlive: true, maxFreeSockets: 2000, timeout: 2000 });

/** Resolves at the end of the answer, with when its call came, or else its first token. It throws unless that is the provider's own. */
export async function ask(
  { port, headers: own }: Target,
  asking: Question,
  onFirstToken?: () => void,
): Promise<number> {
  const { kind } = asking;
  const body = stamped(asking);
  const start = performance.now();
  const headers = { authorization: 'Bearer sk-bench', 'content-type': 'application/json', 'x-bench': kind, ...own };
  const sent = request({ agent, host: '127.0.0.1', port, method: 'POST', path: '/v1/chat/completions', headers });
  const [answer] = (await once(sent.end(body), 'response')) as [IncomingMessage];
  let firstTokenMs: number | undefined;
  answer.on('data', (chunk: Buffer) => {
    if (firstTokenMs !== undefined || !chunk.includes(kind.endsWith('call') ? 'ls -la src' : ' word')) return;
    firstTokenMs = performance.now() - start;
    onFirstToken?.();
  });
  await once(answer, 'end');
  if (answer.statusCode !== 200 || firstTokenMs === undefined) throw new Error(`A wrong answer: ${answer.statusCode}.`);
  return firstTokenMs;
}

export const closeConnections = (): void => agent.destroy();
