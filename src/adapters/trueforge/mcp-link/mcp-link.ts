import { LRUCache } from 'lru-cache';
import type { Caller, Target, ToolCall } from '../../../core/call.js';
import type { Pairing } from '../../../core/pairing/pairing.js';
import { callKey, NO_SESSION, type TrueForgeCall } from '../../../journal/events.js';
import type { SessionSummary, TrueForge } from '../api/client.js';
import { ignoreRefusal } from '../api/http.js';
import { callerOf } from '../session/batch.js';
import type { SessionCalls } from './session-calls.js';
import { SessionFinder } from './session-finder.js';

const CALLS_REMEMBERED = 10_000;

/** Whose request it is. A call that code in the sandbox makes has a session, and is none of that session's calls. */
export interface Link {
  readonly caller: Caller;
  readonly call?: TrueForgeCall | undefined;
}

type Session = Pick<SessionSummary, 'id' | 'agent' | 'member'>;

const linkTo = (session: Session, call?: TrueForgeCall): Link => ({ caller: callerOf('mcp', session), call });

const linksTo = ({ summary }: SessionCalls, calls: readonly ToolCall[]): Link[] =>
  calls.map(({ messageId, id }) => linkTo(summary, { source_event_id: messageId, tool_call_id: id }));

const areOfOnePerson = (links: readonly Link[]): boolean =>
  new Set(links.map(({ caller }) => JSON.stringify([caller.member, caller.agent]))).size === 1;

const idOf = ({ caller, call }: Link): string => `${caller.sessionId}/${callKey(call!)}`;

/** Tells which session and which of its calls a request from TrueForge to the MCP gateway is for. TrueForge sends neither. */
export class McpLink {
  readonly #finder: SessionFinder;
  /** Equal calls of one message are told apart only by the order in which their requests come. */
  readonly #linked = new LRUCache<string, true>({ max: CALLS_REMEMBERED });

  constructor(
    trueforge: TrueForge,
    private readonly pairingFor: (caller: Caller) => Pairing,
  ) {
    this.#finder = new SessionFinder(trueforge);
  }

  /** Undefined if it cannot be told. It rejects if TrueForge cannot be read, unless that is for want of a sign-in. */
  async find(target: Target & { server: string }, mcpSessionId: string | undefined): Promise<Link | undefined> {
    const found = await this.#finder.find(target.server, mcpSessionId).catch(ignoreRefusal(401, 403));
    const { sessions = [], isCertain = false } = found ?? {};
    const open = sessions.flatMap((session) => linksTo(session, session.openCallsTo(target)));
    const runningCode = sessions.filter(({ runsCode }) => runsCode).map(({ summary }) => linkTo(summary));
    const ended =
      runningCode.length > 0 ? [] : sessions.flatMap((each) => linksTo(each, each.justEndedCallsTo(target)));
    if (isCertain) return this.#choose(open) ?? ended[0] ?? linkTo(sessions[0]!.summary);

    // TrueForge does not store every MCP session's id. The arguments must then lead to one user and agent.
    const candidates = [open, this.#allowedAtGateway(target), ended].find(({ length }) => length > 0) ?? [];
    return areOfOnePerson([...candidates, ...runningCode]) ? this.#choose(candidates) : undefined;
  }

  /** Under sign-in the bridge cannot read users' sessions, and knows their calls only from the TrueForge gateway. */
  #allowedAtGateway(target: Target): Link[] {
    return this.pairingFor(callerOf('mcp', { id: NO_SESSION, agent: null }))
      .allowedAtPauses(target)
      .filter(({ source }) => source === 'gateway')
      .map(({ session_id: id, agent, member, source_event_id, tool_call_id }) =>
        linkTo({ id, agent, member }, { source_event_id, tool_call_id }),
      );
  }

  /** The first that no request has been made for. With none, this request repeats one. */
  #choose(links: readonly Link[]): Link | undefined {
    const isNew = (link: Link): boolean =>
      !this.#linked.has(idOf(link)) && this.pairingFor(link.caller).carryingOut(link.call!).length === 0;
    const chosen = links.find(isNew) ?? links[0];
    if (chosen) this.#linked.set(idOf(chosen), true);
    return chosen;
  }
}
