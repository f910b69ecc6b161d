import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import { KEY } from './clients.js';

export const BOUND_MODEL = 'claude-sonnet-5-5';

const options = (url, apiKey) => ({ baseURL: url, apiKey, maxRetries: 0 });

/** Each gives the model's answer as entries, and the results of its calls, as an agent on that SDK would keep them. */
const TURNS = {
  async chat({ url, key, stream }, messages) {
    const { completions } = new OpenAI(options(`${url}/v1`, key)).chat;
    const body = { model: 'gpt-4o', messages };
    const [{ message }] = (await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body)))
      .choices;
    return [[message], (message.tool_calls ?? []).map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'ok' }))];
  },

  async responses({ url, key, stream }, input) {
    const { responses } = new OpenAI(options(`${url}/v1`, key));
    const body = { model: 'gpt-4o', store: false, input };
    const { output } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
    const calls = output.filter(({ call_id }) => call_id);
    return [output, calls.map(({ call_id }) => ({ type: 'function_call_output', call_id, output: 'ok' }))];
  },

  async anthropic({ url, key, stream }, messages) {
    const client = new Anthropic(options(url, key)).messages;
    const body = { model: BOUND_MODEL, max_tokens: 100, system: 'Be brief.', messages };
    const { content } = await (stream ? client.stream(body).finalMessage() : client.create(body));
    const results = content.flatMap(({ id }) => (id ? { type: 'tool_result', tool_use_id: id, content: 'ok' } : []));
    return [[{ role: 'assistant', content }], results.length > 0 ? [{ role: 'user', content: results }] : []];
  },

  async gemini({ url, key, stream }, contents) {
    const { models } = new GoogleGenAI({
      apiKey: key,
      httpOptions: { baseUrl: url, fetch: (...request) => fetch(...request) },
    });
    const body = { model: 'gemini-2.5-flash', contents };
    const chunks = [];
    if (stream) for await (const chunk of await models.generateContentStream(body)) chunks.push(chunk);
    else chunks.push(await models.generateContent(body));
    const calls = chunks.flatMap(({ functionCalls = [] }) => functionCalls);
    const parts = calls.map(({ id, name }) => ({ functionResponse: { id, name, response: { output: 'ok' } } }));
    return [chunks.map(({ candidates }) => candidates[0].content), parts.length > 0 ? [{ role: 'user', parts }] : []];
  },
};

const userEntry = (api, text) => ({ role: 'user', ...(api === 'gemini' ? { parts: [{ text }] } : { content: text }) });

/** The entries of a request that the provider received. */
export const entriesOf = ({ body }) => body.messages ?? body.input ?? body.contents;

/** A conversation that the client keeps, and that may move from one proxy or key to another. */
export function conversation(api, mode, prompt) {
  const history = [userEntry(api, prompt)];
  return {
    history,
    /** Plays the script for one request, and resolves with the requests that the provider received. */
    async turn({ url, upstream }, script, key = KEY) {
      upstream.play(script);
      const [said, results] = await TURNS[api]({ url, key, stream: mode === 'streamed' }, history);
      history.push(...said, ...(results.length > 0 ? results : [userEntry(api, 'Go on.')]));
      return [...upstream.requests];
    },
  };
}
