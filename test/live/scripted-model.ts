import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { functionOf } from '../../fixtures/simulator/script.js';

const USAGE = { prompt_tokens: 2400, completion_tokens: 20, total_tokens: 2420 };

/** An OpenAI-compatible chat endpoint that plays the simulator's scripts. A thread's first prompt names its script. */
export function scriptedModel() {
  const threads = [];

  function promptFor(script, session) {
    return `Play script ${threads.push({ script, session }) - 1}.`;
  }

  function toolCall(call, index, session) {
    const input = call.script ? { ...call.input, input: promptFor(call.script, session) } : call.input;
    const number = ++session.callCount;
    return { index, id: call.id ?? `call_${number}`, type: 'function', function: functionOf({ ...call, input }) };
  }

  async function serve(request, response) {
    const { messages } = await json(request);
    const prompt = JSON.stringify(messages.find(({ role }) => role === 'user'));
    const { script, session } = threads[/Play script (\d+)\./.exec(prompt)[1]];
    const results = messages.slice(messages.findLastIndex(({ role }) => role !== 'tool') + 1);
    session.told.push(...results.map(({ tool_call_id, content }) => ({ id: tool_call_id, content })));

    const said = messages.filter(({ role }) => role === 'assistant').length;
    const { content, calls = [], thinkMs = 0, error, cutOff } = script[said] ?? { content: 'Done.' };
    await sleep(thinkMs, undefined, { ref: false });
    if (error) return response.writeHead(500).end(JSON.stringify({ error: { message: error } }));

    const chunk = (delta, finish_reason = null, usage?) =>
      `data: ${JSON.stringify({ id: 'chat', model: 'scripted', choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(chunk({ role: 'assistant', content }));
    calls.forEach((call, index) => response.write(chunk({ tool_calls: [toolCall(call, index, session)] })));
    response.write(chunk({}, cutOff ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop', USAGE));
    response.end('data: [DONE]\n\n');
  }

  return {
    serve,
    /** Returns the message that starts the script, and the list in which the model notes each result it is given. */
    load(script) {
      const session = { callCount: 0, told: [] };
      return { prompt: promptFor(script, session), told: session.told };
    },
  };
}
