import { bytesAsText } from '../../insights/spend/size.js';
import { stringifyJson } from '../../util/json.js';
import { runInSlices } from '../../util/slices.js';
import type { Asked, ConversationItem } from './api.js';
import type { ProxyContext } from './context.js';
import type { Continuations } from './continuation-cache.js';
import { badRequest, Refused } from './failures.js';
import { askFilters, refusalBy } from './filtering.js';
import { labelOf } from './headers.js';
import { HiddenTurns } from './hidden-turns/hidden-turns.js';
import { type Json, parseObject } from './json.js';
import { injectionsIn, newsIn } from './prompt.js';
import type { Route } from './routes.js';
import type { RequestSecrets } from './secrets/request-secrets.js';
import type { AnswerRestorer } from './secrets/restore-answer.js';
import type { Tracing } from './tracing.js';

/** A request as it goes to the provider. Little else of it is kept, as a thousand may be open at once. */
export interface Intake {
  readonly asked: Asked;
  readonly body: Buffer;
  readonly news: readonly ConversationItem[];
  readonly restorer?: AnswerRestorer;
  readonly hiddenTurns?: HiddenTurns;
}

const NOTICE = '[Intutic Governance] NOTICE: ';

/** The client's own bytes where that is possible, so that nothing is lost to a round trip through JavaScript. */
function withAdditions(bytes: Buffer, request: Json, additions: Json | undefined): Buffer {
  if (!additions) return bytes;
  const overlaps = Object.keys(additions).some((key) => key in request);
  if (overlaps) return Buffer.from(stringifyJson({ ...request, ...additions }));
  const added = `,${stringifyJson(additions).slice(1)}`;
  return Buffer.concat([bytes.subarray(0, bytes.lastIndexOf('}')), Buffer.from(added)]);
}

/** Reads a request, and refuses it or makes it fit to leave. */
export async function intake(
  bytes: Buffer,
  route: Route,
  { tracing, secrets, continuations }: { tracing: Tracing; secrets: RequestSecrets; continuations: Continuations },
  parts: ProxyContext,
): Promise<Intake> {
  const { api } = route;
  let request = parseObject(bytes.toString());
  if (!request) throw badRequest('The body must be a JSON object.');
  tracing.model = labelOf(request.model) ?? '';
  const asked = api.read(request, route.path);
  if (asked.model !== request.model) tracing.model = labelOf(asked.model) ?? '';

  let isChanged = await runInSlices(secrets.mask(request, api));
  const restorer = secrets.answerRestorer(request, api);
  const conversation = parts.conversations.of(tracing, bytes.length, () => api.conversation(request!));
  const news = newsIn(conversation);
  // Rules count only the client's own calls, so the conversation is read before refused ones are put back.
  const hiddenTurns = HiddenTurns.of(api, isChanged ? { ...request } : bytes, tracing, continuations, parts.hashKey);
  if (hiddenTurns?.restore(request, bytes)) isChanged = true;
  if (api.mend?.(request, continuations)) isChanged = true;
  if (parts.filters.any && api.withNotice) {
    for (const finding of injectionsIn(news)) tracing.found(finding);
    const objection = await askFilters({ api, request, conversation, bytes: bytesAsText(bytes), tracing }, [], parts);
    if (objection && objection.effect !== 'reask') throw new Refused(refusalBy(objection));
    if (objection) request = api.withNotice(request, NOTICE + objection.reason);
    if (objection) hiddenTurns?.addNotice(request);
    isChanged ||= objection !== undefined;
  }

  const read = { asked, news, restorer, hiddenTurns };
  if (!isChanged) return { ...read, body: withAdditions(bytes, request, asked.additions) };
  tracing.did('HIJACK');
  return { ...read, body: Buffer.from(stringifyJson({ ...request, ...asked.additions })) };
}
