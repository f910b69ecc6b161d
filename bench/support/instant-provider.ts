// A Chat Completions provider that takes no time to think. The `x-bench` header says which answer to give.
import { createServer, type ServerResponse } from 'node:http';

const TOKENS = 20;
const TRICKLE_MS = 200;

const head = { id: 'chatcmpl-1', created: 1, model: 'gpt-4o-2024-08-06' };
const usage = { prompt_tokens: 2500, completion_tokens: TOKENS, total_tokens: 2500 + TOKENS };
const call = { id: 'call_1', type: 'function', function: { name: 'shell', arguments: '{"command":"ls -la src"}' } };

const frame = (fields: object): string =>
  `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields })}\n\n`;
const delta = (fields: object, finish_reason: string | null = null): string =>
  frame({ choices: [{ index: 0, delta: fields, finish_reason }] });
const whole = (message: object, finish_reason: string): string =>
  JSON.stringify({
    ...head,
    object: 'chat.completion',
    choices: [{ index: 0, message: { role: 'assistant', ...message }, finish_reason }],
    usage,
  });

const TOKEN = delta({ content: ' word' });
const END = `${delta({}, 'stop')}${frame({ choices: [], usage })}data: [DONE]\n\n`;
const WHOLE = new Map([
  ['text', whole({ content: ' word'.repeat(TOKENS) }, 'stop')],
  ['call', whole({ content: null, tool_calls: [call] }, 'tool_calls')],
]);

/** Each token is a write of its own, as a real provider's are. */
function stream(response: ServerResponse, later: (next: () => void) => unknown, left = TOKENS): void {
  if (left === 0) return void response.end(END);
  response.write(TOKEN);
  later(() => stream(response, later, left - 1));
}

createServer((request, response) =>
  request.resume().on('end', () => {
    const kind = String(request.headers['x-bench']);
    const body = WHOLE.get(kind);
    response.writeHead(200, { 'content-type': body ? 'application/json' : 'text/event-stream' });
    if (body) response.end(body);
    else if (kind === 'slow') stream(response, (next) => setTimeout(next, TRICKLE_MS), TOKENS * 3);
    else stream(response, setImmediate);
  }),
).listen({ port: Number(process.env.BRIDGE_PROXY_PORT), host: '127.0.0.1', backlog: 2000 });
