import type { Gatekeeper } from '../../core/gatekeeper.js';
import { finished } from '../../core/records.js';
import type { SessionState } from '../../core/sessions/session-state.js';
import type { Finished } from '../../journal/events.js';
import { succeeded } from '../../policy/footprint.js';
import { abandon, begin, emptyHistory, finish, type Footprint, type History } from '../../policy/history.js';
import { BLOCKED_PREFIX } from '../../policy/judgement.js';
import { giveWay } from '../../util/slices.js';
import type { ConversationItem, WireCall } from './api.js';
import { ByDigest } from './by-digest.js';
import { textIn } from './prompt.js';

type Result = Extract<ConversationItem, { kind: 'result' }>;
type ToolArguments = Gatekeeper['toolArguments'];

/** As many as a history keeps open. */
const MOST_OPEN = 256;

/**
 * `ran` is null for what reads as a refusal: a tool can print those words too, so the call still counts. Rules ask
 * only of tests whether they passed, so with `isTests` false a long result is not read for that.
 */
function outcomeOf({ content, failed }: Result, isTests = true): Pick<Finished, 'ran' | 'ok'> {
  if (textIn(content).includes(BLOCKED_PREFIX)) return { ran: null, ok: false };
  return { ran: true, ok: !failed && (!isTests || succeeded(content)) };
}

const footprints = new ByDigest<Footprint>(20_000, ({ server, tool }) => tool.length + (server?.length ?? 0));

/** `footprintOf` must depend on nothing but the call, the harness and `toolArguments`, as what it gives is remembered. */
interface CallReader {
  readonly harness: string;
  readonly toolArguments: ToolArguments;
  readonly footprintOf: (call: WireCall) => Promise<Footprint>;
}

const footprintOfWire = (call: WireCall, { harness, toolArguments, footprintOf }: CallReader): Promise<Footprint> =>
  footprints.of(JSON.stringify([harness, call.server, call.group, call.name, call.arguments, toolArguments]), () =>
    footprintOf(call),
  );

/** A result names its call by id, or by the tool where the API or the client keeps no ids. */
function takeCallOf<Call>(result: Result, open: Call[], names: (call: Call) => readonly unknown[]): Call | undefined {
  const byId = result.id === undefined ? -1 : open.findLastIndex((call) => names(call)[0] === result.id);
  const at = byId >= 0 || result.name === undefined ? byId : open.findIndex((call) => names(call)[1] === result.name);
  return at < 0 ? undefined : open.splice(at, 1)[0];
}

/** The history of a request that names no session: the calls in its own conversation. */
export async function historyOf(conversation: readonly ConversationItem[], reader: CallReader): Promise<History> {
  let history = emptyHistory();
  const open: { key: string; call: WireCall; isTests: boolean }[] = [];
  for (const [place, said] of conversation.entries()) {
    if (said.kind === 'call') {
      await giveWay();
      const key = String(place);
      const footprint = await footprintOfWire(said.call, reader);
      history = begin(history, key, footprint);
      const isTests = footprint.actions.includes('run_tests');
      if (open.push({ key, call: said.call, isTests }) > MOST_OPEN) open.shift();
    } else if (said.kind === 'result' && !said.isPartial) {
      const begun = takeCallOf(said, open, ({ call }) => [call.id, call.name]);
      if (!begun) continue;
      const { ran, ok } = outcomeOf(said, begun.isTests);
      history = ran ? finish(history, begun.key, { ok, at: 0 }) : abandon(history, begun.key);
    }
  }
  return history;
}

/** How a named session's calls went, which the proxy learns only from the next request. */
export function outcomesIn(results: readonly Result[], { open }: SessionState, now: number): Finished[] {
  const running = Object.values(open).filter(({ decision }) => decision === 'allow');
  return results.flatMap((result) => {
    if (result.isPartial) return [];
    const verdict = takeCallOf(result, running, ({ tool_call_id, tool }) => [tool_call_id, tool]);
    return verdict ? finished(verdict, { ...outcomeOf(result), at: now }, now) : [];
  });
}
