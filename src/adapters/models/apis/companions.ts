import type { Api } from '../api.js';
import type { Dialect } from '../upstreams.js';
import { anthropic } from './anthropic.js';
import { gemini } from './gemini.js';
import { plain } from './plain.js';
import { mend } from './responses-state.js';
import { refuseUnaskedMcp } from './responses-tools.js';
import { responses } from './responses.js';

// Routes that give no calls, but are sent the conversations of those that do, with all that the proxy put in them.

const companionOf = ({ errors, name, transcript }: Api): Api => ({ ...plain(errors, name), transcript });

const openai = companionOf(responses);

export const compaction: Api = { ...openai, mend };

/** Counting sends nothing on, so a conversation is still owed its results afterwards. */
export const tokenCount: Api = {
  ...openai,
  mend: (request, continuations) => !request.conversation && mend(request, continuations),
};

/** For the other routes that are free. */
export const FREE: Record<Dialect, Api> = {
  openai: {
    ...openai,
    read(request, path) {
      if (path.endsWith('/conversations')) refuseUnaskedMcp(request);
      return openai.read(request, path);
    },
  },
  anthropic: companionOf(anthropic),
  google: companionOf(gemini),
};
