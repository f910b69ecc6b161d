import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';

export const KEY = 'own-provider-key';

const SCHEMA = { type: 'object', properties: { command: { type: 'string' } } };

/** Each asks through its provider's own SDK, with its strictest stream reader, and gives `{ text, calls, stop }`. */
const ASK = {
  async chat({ url, prompt, stream, headers, fetch }) {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: KEY, maxRetries: 0, defaultHeaders: headers, fetch });
    const tools = [{ type: 'function', function: { name: 'shell', parameters: SCHEMA } }];
    const body = { model: 'gpt-4o', messages: [{ role: 'user', content: prompt }], tools };
    const { completions } = client.chat;
    const { choices } = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
    const [{ message, finish_reason }] = choices;
    const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: text } }) => ({
      id,
      name,
      input: JSON.parse(text),
    }));
    return { text: message.content ?? '', calls, stop: finish_reason === 'stop' };
  },

  async responses({ url, prompt, stream, headers, fetch }) {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: KEY, maxRetries: 0, defaultHeaders: headers, fetch });
    const body = { model: 'gpt-4o', input: prompt, tools: [{ type: 'function', name: 'shell', parameters: SCHEMA }] };
    const { output, status } = await (stream
      ? client.responses.stream(body).finalResponse()
      : client.responses.create(body));
    const calls = output
      .filter(({ type }) => type === 'function_call')
      .map(({ call_id, name, arguments: text }) => ({ id: call_id, name, input: JSON.parse(text) }));
    const texts = output.filter(({ type }) => type === 'message').map(({ content }) => content[0].text);
    return { text: texts.join('\n\n'), calls, stop: status === 'completed' && calls.length === 0 };
  },

  async anthropic({ url, prompt, stream, headers, fetch }) {
    const client = new Anthropic({ baseURL: url, apiKey: KEY, maxRetries: 0, defaultHeaders: headers, fetch });
    const tools = [{ name: 'shell', input_schema: SCHEMA }];
    const body = { model: 'claude-haiku-4-5', max_tokens: 100, messages: [{ role: 'user', content: prompt }], tools };
    const { content, stop_reason } = await (stream
      ? client.messages.stream(body).finalMessage()
      : client.messages.create(body));
    const calls = content.filter(({ type }) => type === 'tool_use').map(({ id, name, input }) => ({ id, name, input }));
    const texts = content.filter(({ type }) => type === 'text').map(({ text }) => text);
    return { text: texts.join('\n\n'), calls, stop: stop_reason === 'end_turn' };
  },

  async gemini({ url, prompt, stream, headers, fetch }) {
    const { models } = new GoogleGenAI({ apiKey: KEY, httpOptions: { baseUrl: url, headers, fetch } });
    const tools = [{ functionDeclarations: [{ name: 'shell', parametersJsonSchema: SCHEMA }] }];
    const body = { model: 'gemini-2.5-flash', contents: prompt, config: { tools } };
    const chunks = [];
    if (stream) for await (const chunk of await models.generateContentStream(body)) chunks.push(chunk);
    else chunks.push(await models.generateContent(body));
    const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
    const calls = parts.flatMap(({ functionCall: call }) =>
      call ? { id: call.id, name: call.name, input: call.args } : [],
    );
    const text = parts.map(({ text = '', thought }) => (thought ? '' : text)).join('');
    return { text, calls, stop: chunks.at(-1).candidates[0].finishReason === 'STOP' && calls.length === 0 };
  },
};

export const APIS = Object.keys(ASK);

export const MODES = APIS.flatMap((api) => [
  [api, 'streamed'],
  [api, 'whole'],
]);

/** Also gives the reply's `headers`, its `traceId`, and the `wire` that the SDK read. A failure is given as `error`. */
export async function ask({ url }, api, mode, { prompt = 'Tidy up.', headers = {} } = {}) {
  const seen = {};
  async function watched(...request) {
    const response = await fetch(...request);
    seen.headers = response.headers;
    seen.wire = await response.text();
    return new Response(seen.wire, response);
  }
  const asking = ASK[api]({ url, prompt, headers, stream: mode === 'streamed', fetch: watched });
  const answer = await asking.catch((error) => ({ error }));
  return { ...answer, ...seen, traceId: seen.headers?.get('x-intutic-trace-id') };
}

const PATHS = { chat: '/v1/chat/completions', responses: '/v1/responses', anthropic: '/v1/messages' };

export const pathOf = (api, stream) =>
  PATHS[api] ?? `/v1beta/models/gemini-2.5-flash:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`;

/** A request with no SDK. `body` is sent as it is if it is text, and else with a model added. */
export function post({ url }, api, body = {}, { headers, stream = body.stream, ...init } = {}) {
  return fetch(url + pathOf(api, stream), {
    method: 'POST',
    headers: { authorization: `Bearer ${KEY}`, 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify({ model: 'gpt-4o', ...body }),
    ...init,
  });
}

export const traceIdOf = (response) => response.headers.get('x-intutic-trace-id');

export const shell = (command, id?) => ({ name: 'shell', input: { command }, id });

export const BLOCKED = '[Intutic Governance] BLOCKED: ';
export const NO_RM = `${BLOCKED}[sop:no-rm] Delete files one by one.`;

/** Put together here, so that no scanner takes this file for a leak. */
export const GITHUB_TOKEN = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');
