import type { Api, ErrorShape } from '../api.js';
import { textOf } from '../json.js';
import { modelInPath } from './gemini.js';

const noCalls = (): never => {
  throw new Error('This route has no tool calls.');
};

/** A route whose answers hold no call for the client to run, such as embeddings or the list of models. */
export const plain = (errors: ErrorShape, name: Api['name'] = 'embeddings'): Api => ({
  name,
  errors,
  read: (request, path) => ({ model: modelInPath(path) || (textOf(request.model) ?? ''), streams: false }),
  conversation: () => [],
  tools: () => [],
  whole: ({ model, usage, usageMetadata }) => ({
    model,
    usage: usage ?? usageMetadata,
    calls: [],
    release: noCalls,
    refuse: noCalls,
    turns: noCalls,
    followUp: noCalls,
  }),
});
