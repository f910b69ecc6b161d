import type { Advisory } from '../../journal/proxy-events.js';
import { injectionSigns, type Source } from '../../scanning/injection/scan.js';
import type { ConversationItem } from './api.js';
import { labelOf } from './headers.js';
import type { Json } from './json.js';
import { isFile } from './secrets/unmasked.js';

const MOST_RESULTS_SEARCHED = 16;

/** What has been said since the model last spoke. All before that was new in an earlier request. */
export const newsIn = (conversation: readonly ConversationItem[]): ConversationItem[] =>
  conversation.slice(conversation.findLastIndex(({ kind }) => kind === 'model' || kind === 'call') + 1);

export function textIn(content: unknown, key = ''): string {
  if (typeof content === 'string') return isFile(key, content) ? '' : content;
  if (typeof content !== 'object' || content === null) return '';
  let text = '';
  for (const name of Object.keys(content)) {
    const more = textIn((content as Json)[name], name);
    if (more !== '') text = text === '' ? more : `${text}\n${more}`;
  }
  return text;
}

export function injectionsIn(news: readonly ConversationItem[]): Advisory[] {
  const signsIn = (kind: 'user' | 'result', where: Source): Advisory[] => {
    const text = textIn(news.map((said) => (said.kind === kind ? said.content : undefined)));
    return text === '' ? [] : injectionSigns(text, where).map((name) => ({ kind: 'injection', name, where }));
  };
  const inResults = signsIn('result', 'tool_result');
  const tool_call_id = inResults.length > 0 ? suspectCall(news) : undefined;
  return [...signsIn('user', 'prompt'), ...inResults.map((sign) => ({ ...sign, tool_call_id }))];
}

/** The first call whose result shows a sign by itself. */
function suspectCall(news: readonly ConversationItem[]): string | undefined {
  const results = news.filter((item) => item.kind === 'result').slice(0, MOST_RESULTS_SEARCHED);
  return labelOf(results.find(({ content }) => injectionSigns(textIn(content), 'tool_result').length > 0)?.id);
}
