// An agent's loop for each client, written as its maker's guide has it. `loop(modules, options)` starts a conversation, and
// gives a function that takes the user's next message, runs tools until the model stops, and resolves with its last text.
const KEY = 'own-provider-key';
const SCHEMA = { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] };
const SHELL = { name: 'shell', description: 'Runs a command.' };
const CLAUDE = { model: 'claude-haiku-4-5', max_tokens: 4096, thinking: { type: 'enabled', budget_tokens: 1024 } };

const openai = (OpenAI, url) => new OpenAI({ baseURL: `${url}/v1`, apiKey: KEY, maxRetries: 0 });
const anthropic = (Anthropic, url) => new Anthropic({ baseURL: url, apiKey: KEY, maxRetries: 0 });
const textOf = (blocks) => blocks.map(({ text = '' }) => text).join('');

export function chat([{ OpenAI }], { url, stream, run }) {
  const { completions } = openai(OpenAI, url).chat;
  const messages = [];
  const body = { model: 'gpt-4o', messages, tools: [{ type: 'function', function: { ...SHELL, parameters: SCHEMA } }] };
  return async (content) => {
    messages.push({ role: 'user', content });
    for (;;) {
      const { choices } = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
      const [{ message }] = choices;
      messages.push(message);
      if (!message.tool_calls?.length) return message.content;
      for (const { id, function: called } of message.tool_calls) {
        messages.push({ role: 'tool', tool_call_id: id, content: run(JSON.parse(called.arguments)) });
      }
    }
  };
}

export function chatRunner([{ OpenAI }], { url, stream, run }) {
  const { completions } = openai(OpenAI, url).chat;
  const tools = [{ type: 'function', function: { ...SHELL, parameters: SCHEMA, parse: JSON.parse, function: run } }];
  let history = [];
  return async (content) => {
    const messages = [...history, { role: 'user', content }];
    const runner = completions.runTools({ model: 'gpt-4o', stream, tools, messages });
    const text = await runner.finalContent();
    history = runner.messages;
    return text;
  };
}

/** With `stored`, the provider keeps the conversation, and each request names the response before it. */
const responsesLoop =
  (stored) =>
  ([{ OpenAI }], { url, stream, run }) => {
    const { responses } = openai(OpenAI, url);
    const body = {
      model: 'gpt-4o',
      store: stored,
      input: [],
      tools: [{ type: 'function', ...SHELL, parameters: SCHEMA }],
    };
    return async (content) => {
      body.input.push({ role: 'user', content });
      for (;;) {
        const { id, output } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
        if (stored) Object.assign(body, { previous_response_id: id, input: [] });
        else body.input.push(...output);
        const calls = output.filter(({ type }) => type === 'function_call');
        if (calls.length === 0)
          return textOf(output.flatMap(({ type, content }) => (type === 'message' ? content : [])));
        for (const { call_id, arguments: text } of calls) {
          body.input.push({ type: 'function_call_output', call_id, output: run(JSON.parse(text)) });
        }
      }
    };
  };

export const responses = responsesLoop(false);
export const storedResponses = responsesLoop(true);

export function messages([{ Anthropic }], { url, stream, run }) {
  const api = anthropic(Anthropic, url).messages;
  const body = { ...CLAUDE, messages: [], tools: [{ ...SHELL, input_schema: SCHEMA }] };
  return async (prompt) => {
    body.messages.push({ role: 'user', content: prompt });
    for (;;) {
      const { content, stop_reason } = await (stream ? api.stream(body).finalMessage() : api.create(body));
      body.messages.push({ role: 'assistant', content });
      if (stop_reason !== 'tool_use') return textOf(content);
      const results = content
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, input }) => ({ type: 'tool_result', tool_use_id: id, content: run(input) }));
      body.messages.push({ role: 'user', content: results });
    }
  };
}

const runnable = (run) => ({ type: 'custom', ...SHELL, input_schema: SCHEMA, parse: (input) => input, run });

export function messagesRunner([{ Anthropic }], { url, stream, run }) {
  const api = anthropic(Anthropic, url).beta.messages;
  const tools = [runnable(run)];
  let history = [];
  return async (content) => {
    const runner = api.toolRunner({ ...CLAUDE, stream, tools, messages: [...history, { role: 'user', content }] });
    const last = await runner.runUntilDone();
    history = runner.params.messages;
    return textOf(last.content);
  };
}

/** The provider keeps the conversation, and each request names the message before it. */
export function messagesThread([{ Anthropic }], { url, stream, run }) {
  const thread = anthropic(Anthropic, url).beta.messages.thread({ ...CLAUDE, tools: [runnable(run)] });
  return async (content) => {
    thread.append({ role: 'user', content });
    return textOf((await thread.toolRunner({ stream }).runUntilDone()).content);
  };
}

export function gemini([{ GoogleGenAI }], { url, stream, run }) {
  const { chats } = new GoogleGenAI({ apiKey: KEY, httpOptions: { baseUrl: url } });
  const tools = [{ functionDeclarations: [{ ...SHELL, parametersJsonSchema: SCHEMA }] }];
  const session = chats.create({ model: 'gemini-2.5-flash', config: { tools } });
  return async (message) => {
    for (;;) {
      const chunks = [];
      if (stream) for await (const chunk of await session.sendMessageStream({ message })) chunks.push(chunk);
      else chunks.push(await session.sendMessage({ message }));
      const calls = chunks.flatMap(({ functionCalls = [] }) => functionCalls);
      if (calls.length === 0) return textOf(chunks);
      message = calls.map(({ id, name, args }) => ({
        functionResponse: { id, name, response: { output: run(args) } },
      }));
    }
  };
}

const aiLoop =
  (modelOf) =>
  ([{ generateText, streamText, jsonSchema, stepCountIs }, provider], { url, stream, run }) => {
    const model = modelOf(provider, (path) => ({ baseURL: url + path, apiKey: KEY }));
    const tools = { shell: { description: SHELL.description, inputSchema: jsonSchema(SCHEMA), execute: run } };
    const history = [];
    return async (content) => {
      history.push({ role: 'user', content });
      // `streamText` reports a broken stream to this alone, and goes on.
      const errors = [];
      const onError = ({ error }) => void errors.push(error);
      const asked = { model, tools, messages: [...history], stopWhen: stepCountIs(10), maxRetries: 0, onError };
      const result = stream ? streamText(asked) : await generateText(asked);
      const text = await result.text;
      if (errors.length > 0) throw new Error(errors[0].message ?? errors[0]);
      // From version 7, `response` is the last step's alone.
      history.push(...((await result.responseMessages) ?? (await result.response).messages));
      return text;
    };
  };

export const aiChat = aiLoop(({ createOpenAI }, at) => createOpenAI(at('/v1')).chat('gpt-4o'));
export const aiResponses = aiLoop(({ createOpenAI }, at) => createOpenAI(at('/v1'))('gpt-5'));
export const aiAnthropic = aiLoop(({ createAnthropic }, at) => createAnthropic(at('/v1'))(CLAUDE.model));
export const aiGoogle = aiLoop(({ createGoogleGenerativeAI: create }, at) => create(at('/v1beta'))('gemini-2.5-flash'));
