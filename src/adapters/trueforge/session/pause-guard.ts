import { keyOf, type Objection, type ToolCall } from '../../../core/call.js';
import { MAX_REASON_LENGTH } from '../../../journal/control-events.js';
import { NOTICE } from '../../../core/holds/settlements.js';
import { cutText } from '../../../core/input/mask.js';
import { iso } from '../../../core/records.js';
import type { JournalSession } from '../../../core/sessions/journal-session.js';
import { maskText } from '../../../scanning/secrets/mask-text.js';
import type { TrueForge } from '../api/client.js';
import type { AnswerItem } from '../api/wire.js';
import { isUnconfirmed } from '../contracts/answers.js';
import type { Pause, WaitingCall } from '../transcript/updates.js';
import { type AgentServers, hashOfServers, readSession, serversOf } from './agent-servers.js';
import type { Confirmations } from './confirmations.js';
import { STALE_AFTER_MS } from './pace.js';

/** What the user has said about one pause. Calls are named by `keyOf`. */
export interface UserInput {
  readonly turnId: string;
  readonly confirmed: ReadonlySet<string>;
  /** With the user's reason, if they gave one. */
  readonly denied: ReadonlyMap<string, string | undefined>;
  readonly replies: ReadonlyMap<string, AnswerItem>;
}

export const CANCELLED = { code: 'USER_CANCELLED', reason: 'The user cancelled the request.' };

const deniedByUser = (reason: string | undefined): Objection => ({
  code: 'USER_DENIED',
  reason: `Denied by the user${reason ? `: ${maskText(cutText(reason, MAX_REASON_LENGTH))}` : '.'}`,
});

const MOVED = {
  code: 'CALL_CHANGED',
  reason: `${NOTICE} The agent's MCP servers changed after this call was made, so it might run on another. Propose it again.`,
};

/** Adds to a pause what follows from its session being a gateway's: whom to ask, and what the user has said. */
export class PauseGuard {
  /** For the pause that it is about. */
  input: UserInput | undefined;
  /** Denies every call from now on. */
  isCancelled = false;

  constructor(
    private readonly trueforge: TrueForge,
    private readonly confirmations: Confirmations,
    /** The agent's servers as the turn began, for as long as they are known not to have changed. */
    private readonly knownServers: () => { servers: AgentServers | undefined } | undefined = () => undefined,
  ) {}

  async prepare(pause: Pause<ToolCall>, session: JournalSession): Promise<Pause<ToolCall>> {
    const { statuses, gateway } = session.state;
    const servers = this.isCancelled ? undefined : await this.#servers(pause, session);
    const input = this.input?.turnId === pause.turnId ? this.input : undefined;

    const prepared = pause.waiting.map(async (waiting): Promise<WaitingCall<ToolCall>> => {
      const { call, waitsFor, since } = waiting;
      const key = keyOf(call);
      if (waitsFor === 'reply') return { ...waiting, reply: input?.replies.get(key) };
      if (input?.confirmed.has(key) && isUnconfirmed(statuses[key])) this.#confirm(call, session);

      const objection = this.isCancelled
        ? CANCELLED
        : input?.denied.has(key)
          ? deniedByUser(input.denied.get(key))
          : gateway?.moved.includes(key)
            ? MOVED
            : undefined;
      const mayAsk = !objection && !statuses[key] && waitsFor === 'approval' && call.server !== null;
      // Whoever opens a chat that paused days ago does not expect that to run anything.
      const isStale = since > 0 && session.ageOf(since) > STALE_AFTER_MS;
      const needsConfirmation =
        mayAsk &&
        (isStale ||
          (gateway?.confirms && (await this.confirmations.asksUser(this.trueforge, servers, call.server, call.tool))));
      return { ...waiting, call: { ...call, objection, needsConfirmation } };
    });
    // Whoever answers a pause that waits for a sign-in says that they have signed in.
    const needsPerson = pause.needsPerson && !input;
    return { guarded: !this.isCancelled, ...pause, needsPerson, waiting: await Promise.all(prepared) };
  }

  /** TrueForge looks a tool's name up again when it resumes, so other servers could take a call that was judged for one. */
  async #servers({ waiting }: Pause<ToolCall>, session: JournalSession): Promise<AgentServers | undefined> {
    const known = this.knownServers();
    if (known) return known.servers;
    const { sessionId } = session.caller;
    const servers = await serversOf(this.trueforge, await readSession(this.trueforge, sessionId));
    const { serversHash } = session.state.gateway ?? {};
    const servers_hash = hashOfServers(servers);
    if (serversHash !== undefined && serversHash !== servers_hash) {
      const calls = waiting.map(({ call }) => keyOf(call));
      session.append({ event: 'servers_changed', at: iso(session.now()), session_id: sessionId, servers_hash, calls });
    }
    return servers;
  }

  #confirm({ turnId, messageId, id }: ToolCall, session: JournalSession): void {
    const { sessionId, user } = session.caller;
    const call = { turn_id: turnId, source_event_id: messageId, tool_call_id: id };
    session.append({ event: 'confirmation', at: iso(session.now()), session_id: sessionId, ...call, user });
  }
}
