// A Chat Completions provider that takes no time to think. The `x-bench` header says which answer to give.
import { createServer, type ServerResponse } from 'node:http';

const TOKENS = 20;
const TRICKLE_MS = 1000;
/** Longer than a run, so that no socket is closed under a subject that has waited its turn. */
const IDLE_MS = 600_000;

const head = { id: 'chatcmpl-1', created: 1, model: 'gpt-4o-2024-08-06' };
const usage = { prompt_tokens: 2500, completion_tokens: TOKENS, total_tokens: 2500 + TOKENS };
const CALL_ID = 'call_ID';
const call = { id: CALL_ID, type: 'function', function: { name: 'shell', arguments: '{"command":"ls -la src"}' } };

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
const end = (reason: string): string => `${delta({}, reason)}${frame({ choices: [], usage })}data: [DONE]\n\n`;
const END = end('stop');
const END_WITH_CALL = delta({ tool_calls: [{ index: 0, ...call }] }) + end('tool_calls');
const WHOLE = new Map([
  ['text', whole({ content: ' word'.repeat(TOKENS) }, 'stop')],
  ['call', whole({ content: null, tool_calls: [call] }, 'tool_calls')],
]);

let calls = 0;

/** A real provider never gives one id twice. */
const withNewId = (text: string): string => text.replace(CALL_ID, `call_${String(++calls).padStart(24, '0')}`);

/** Each token is a write of its own, as a real provider's are. */
function stream(response: ServerResponse, ending: string, left = TOKENS): void {
  if (left === 0) return void response.end(withNewId(ending));
  response.write(TOKEN);
  setImmediate(stream, response, ending, left - 1);
}

let wholeAnswers = 0;

/** Goes on until the next whole answer is asked for. */
function trickle(response: ServerResponse, since = wholeAnswers): void {
  if (wholeAnswers > since) return void response.end(END);
  response.write(TOKEN);
  setTimeout(trickle, TRICKLE_MS, response, since);
}

createServer({ keepAliveTimeout: IDLE_MS }, (request, response) =>
  request.resume().on('end', () => {
    const kind = String(request.headers['x-bench']);
    const body = WHOLE.get(kind);
    response.writeHead(200, { 'content-type': body ? 'application/json' : 'text/event-stream' });
    if (kind === 'slow') return trickle(response);
    if (!body) return stream(response, kind === 'streamed-call' ? END_WITH_CALL : END);
    wholeAnswers++;
    response.end(withNewId(body));
  }),
).listen({ port: Number(process.env.BRIDGE_PROXY_PORT), host: '127.0.0.1', backlog: 2000 });
