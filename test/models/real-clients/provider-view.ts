const partsOf = (messages, field) => messages.flatMap((message) => message[field] ?? []);
const idsOf = (parts, type, field) => parts.filter((part) => part.type === type).map((part) => part[field]);

/** The ids of a request's calls, and of its results. `stored` finds what the provider has kept under an id. */
const PAIRS = {
  chat: ({ messages }) => [
    partsOf(messages, 'tool_calls').map(({ id }) => id),
    messages.flatMap(({ tool_call_id = [] }) => tool_call_id),
  ],
  anthropic({ messages, thread }, stored) {
    const previous = thread?.previous_message_id;
    const blocks = partsOf([...(previous ? [stored(previous)] : []), ...messages], 'content');
    return [idsOf(blocks, 'tool_use', 'id'), idsOf(blocks, 'tool_result', 'tool_use_id')];
  },
  gemini({ contents }) {
    const parts = partsOf(contents, 'parts');
    return ['functionCall', 'functionResponse'].map((field) => parts.flatMap((part) => part[field]?.name ?? []));
  },
  responses({ input, previous_response_id: previous }, stored) {
    const items = [
      ...(previous ? (stored(previous).output ?? []) : []),
      ...input.map((item) => (item.type === 'item_reference' ? stored(item.id) : item)),
    ];
    return [idsOf(items, 'function_call', 'call_id'), idsOf(items, 'function_call_output', 'call_id')];
  },
};

/** What the provider keeps of an answer, whole or streamed: the response or message, and a response's items. */
function keptOf(answer) {
  const events = (answer.match(/(?<=^data: ).*/gm) ?? [answer]).map((text) => JSON.parse(text));
  const content = events.flatMap(({ content_block = [] }) => content_block);
  const kept = events[0].message ? { ...events[0].message, content } : (events.at(-1).response ?? events[0]);
  return [kept, ...(kept.output ?? [])];
}

/**
 * What a real provider would reject in these requests, given its answers to them: a call with no result, a result with no
 * call, or a reference to something that it never said.
 */
export function mistakesIn(requests, answers) {
  return requests.flatMap(({ api, body }, index) => {
    const mistakes = [];
    function stored(id) {
      const kept = answers.slice(0, index).flatMap(keptOf);
      const found = kept.find((each) => each.id === id);
      if (!found) mistakes.push(`refers to ${id}, which is unknown`);
      return found ?? {};
    }
    const [calls, results] = PAIRS[api](body, stored).map((ids) => ids.toSorted().join());
    if (calls !== results) mistakes.push(`has the calls [${calls}] and the results [${results}]`);
    return mistakes.map((mistake) => `Request ${index + 1} ${mistake}.`);
  });
}

/** All that the model has been sent when it answers the last request, with the requests that it continues. */
export function lastContext(requests, answers) {
  const { text, body } = requests.at(-1);
  const previous = body.previous_response_id ?? body.thread?.previous_message_id;
  if (!previous) return text;
  const index = answers.findIndex((answer) => keptOf(answer)[0].id === previous);
  return lastContext(requests.slice(0, index + 1), answers) + text;
}
