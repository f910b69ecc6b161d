import { stringifyJson } from '../../../util/json.js';
import { type Answer, CUT_OFF, type RefusedCall, type WireCall, withLastFaulty } from '../api.js';
import { unreadableAnswer } from '../failures.js';
import { type Json, objectOf, objectsOf, textOf } from '../json.js';

/** Google takes one object wherever a list may stand. */
export const listed = (value: unknown): Json[] => objectsOf([value].flat());

/** Requests may spell any field in snake case. */
export const calledIn = (part: Json): unknown => part.functionCall ?? part.function_call;

export const isCall = (part: Json): boolean => Boolean(calledIn(part));

export function callOf(part: Json): WireCall {
  const { id, name, args, partialArgs, willContinue } = objectOf(calledIn(part));
  const fault = partialArgs || willContinue ? 'its arguments came in pieces' : undefined;
  return { id: textOf(id), name: textOf(name), arguments: stringifyJson(args ?? {}), fault };
}

export function callsIn(parts: readonly Json[], finishReason: unknown): WireCall[] {
  const calls = parts.filter(isCall).map(callOf);
  const isCutOff = finishReason === 'MAX_TOKENS' && isCall(parts.findLast(({ text }) => text !== '') ?? {});
  return withLastFaulty(calls, isCutOff ? CUT_OFF : undefined);
}

export const partsOf = (candidate: Json): Json[] => objectsOf(objectOf(candidate.content).parts);

/** The only candidate that may have calls. */
export function candidateOf(body: Json): Json {
  const candidates = objectsOf(body.candidates);
  if (candidates.some((candidate, place) => (place > 0 || candidate.index) && partsOf(candidate).some(isCall))) {
    throw unreadableAnswer('it has a tool call outside its first candidate');
  }
  return candidates[0] ?? {};
}

export function withParts(body: Json, parts: readonly Json[], changes?: Json): Json {
  const [candidate = {}, ...others] = objectsOf(body.candidates);
  const content = { role: 'model', ...objectOf(candidate.content), parts };
  return { ...body, candidates: [{ ...candidate, content, ...changes }, ...others] };
}

/** Takes the ids that it uses off the front of `ids`. */
export const withIds = (parts: readonly Json[], ids: string[]): Json[] =>
  parts.map((part) =>
    isCall(part) ? { ...part, functionCall: { ...objectOf(calledIn(part)), id: ids.shift() } } : part,
  );

export const STOPPED = { finishReason: 'STOP', finishMessage: undefined, continuationToken: undefined };

/** Every part goes back as it came, with its thought signature. */
function turnsWith(parts: readonly Json[], refusals: readonly RefusedCall[]): Json[] {
  const results = parts
    .filter(isCall)
    .map(callOf)
    .map(({ id, name }, index) => ({ functionResponse: { id, name, response: { error: refusals[index]?.text } } }));
  const said = parts.filter(({ text, thoughtSignature }) => text !== '' || thoughtSignature);
  return [
    { role: 'model', parts: said },
    { role: 'user', parts: results },
  ];
}

export const sequelOf = (parts: () => readonly Json[]): Pick<Answer, 'turns' | 'followUp'> => ({
  turns: (refusals) => turnsWith(parts(), refusals),
  // A continuation token is good only for the request that it came from.
  followUp: ({ continuationToken, continuation_token, ...request }, refusals) => ({
    ...request,
    contents: [...listed(request.contents), ...turnsWith(parts(), refusals)],
  }),
});
