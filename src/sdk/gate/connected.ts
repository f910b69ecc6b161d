import { randomBytes, randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { firstValueFrom, from, of, timeout } from 'rxjs';
import type { DecisionClient } from '../../adapters/agents/client.js';
import type { CallOrigin, DecideReply, DecideRequest } from '../../adapters/agents/protocol.js';
import { InputFault, readInput } from '../../core/input/read.js';
import { iso, verdictOn } from '../../core/records.js';
import { NO_SESSION, type Ruling } from '../../journal/events.js';
import { messageOf } from '../../util/errors.js';
import { parseJsonOrThrow } from '../../util/json.js';
import { gateVerdictOf, type GuardedCall, INPUT_CHANGED, jsonOf, MAX_SESSIONS, now } from './call.js';
import { GateConnectionError } from './errors.js';
import type { Judge } from './judge.js';
import { Listeners } from './listeners.js';
import type { GateConfig } from './types.js';

/** A session's requests go in order, unless the one ahead takes longer than this. */
const TURN_MS = 1000;
const MAX_RUNNING = 100_000;

/** Only for the copy that `onVerdict` gets. */
const hashKey = randomBytes(32);

/** An allowed call, as the service knows it. */
interface Allowed extends CallOrigin {
  readonly call_id: string;
}

/** One that a plain `guard` allowed. Its result may be reported until the session's next call. */
interface Unreported {
  readonly allowed: Allowed;
  readonly tool: string;
  readonly json: string | undefined;
  readonly at: number;
}

const rulingOf = ({ call_id, message, ...ruling }: DecideReply): Ruling => ruling;

/** The connected library's adapter: a running bridge judges the host's calls, and its approvers settle the holds. */
export class ConnectedJudge implements Judge {
  readonly #listeners: Listeners;
  readonly #ownSession = `gate:${randomUUID()}`;
  /** By session and `outcomeKey`. */
  readonly #running = new LRUCache<string, Allowed>({ max: MAX_RUNNING });
  readonly #unreported = new LRUCache<string, Unreported[]>({ max: MAX_SESSIONS, memoMethod: () => [] });
  /** By session, the last request that is under way. */
  readonly #queues = new Map<string, Promise<unknown>>();
  readonly #reports = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();

  constructor(
    private readonly client: DecisionClient,
    private readonly config: GateConfig,
  ) {
    this.#listeners = new Listeners(config);
    for (const option of ['onHold', 'sopsDir', 'rules'] as const) {
      if (config[option] !== undefined) this.#problem(`${option} is not used, since the bridge decides.`);
    }
  }

  async decide(guarded: GuardedCall): Promise<Ruling> {
    const { call, context } = guarded;
    const read = readInput(call.input);
    const request = this.#requestOf(guarded, read);
    const allowed = { ...this.#originOf(guarded), call_id: randomUUID() };
    this.#endUnreported(guarded);

    let ruling = await this.#ask({ ...request, ...allowed }, guarded);
    if (read instanceof InputFault) {
      if (ruling.code === 'UNREADABLE_CALL') ruling = { ...ruling, code: read.code, reason: read.message };
    } else if (ruling.decision === 'allow' && jsonOf(call.input) !== read.json) {
      this.#report(allowed, false, false, now());
      ruling = { decision: 'deny', ...INPUT_CHANGED, policy_hash: ruling.policy_hash };
    }
    if (ruling.decision !== 'hold') this.#tell(guarded, ruling);
    if (ruling.decision !== 'allow') return ruling;

    if (context.outcomeKey !== undefined) this.#running.set(this.#keyOf(guarded), allowed);
    else
      this.#unreported
        .memo(this.#sessionOf(guarded))
        .push({ allowed, tool: call.tool, json: jsonOf(call.input), at: now() });
    return ruling;
  }

  async denies(guarded: GuardedCall): Promise<boolean> {
    const request = { ...this.#requestOf(guarded, readInput(guarded.call.input)), ...this.#originOf(guarded) };
    this.#endUnreported(guarded);
    const previewed = this.#inTurn(this.#sessionOf(guarded), () => this.client.preview(request));
    return (await previewed.catch(() => 'deny')) === 'deny';
  }

  /** With no `outcomeKey`, the call is the first unreported one with its tool and input. */
  recordOutcome(guarded: GuardedCall, ok: boolean): void {
    const allowed = this.#take(guarded);
    if (allowed) this.#report(allowed, true, ok, guarded.context.finishedAt || now());
  }

  withdraw(guarded: GuardedCall): void {
    const allowed = this.#take(guarded);
    if (allowed) this.#report(allowed, false, false, now());
  }

  async ready(): Promise<void> {
    // No call has this id, so it changes nothing.
    await this.client.report({ session_id: this.#ownSession, call_id: randomUUID() }).catch((error: unknown) => {
      throw new GateConnectionError(messageOf(error));
    });
  }

  async flush(): Promise<void> {
    await Promise.all([this.#listeners.flush(), ...this.#reports]);
  }

  close(): Promise<void> {
    this.#closing.abort();
    for (const { allowed, at } of [...this.#unreported.values()].flat()) this.#report(allowed, true, false, at);
    this.#unreported.clear();
    return this.flush();
  }

  async #ask(request: DecideRequest & Allowed, guarded: GuardedCall): Promise<Ruling> {
    const { hold, signal } = guarded.context;
    try {
      const first = await this.#inTurn(request.session_id!, () => this.client.decide(request));
      if (first.decision !== 'hold') return rulingOf(first);
      this.#tell(guarded, rulingOf(first));
      // The host's own approval settles nothing here.
      if (hold) return rulingOf(first);
      const waitMs = this.config.holdTimeoutMs;
      const ended = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
      return rulingOf(await this.client.waitForHold(request, first, { waitMs, signal: ended }));
    } catch (error) {
      this.#problem(messageOf(error));
      const reason = `The call got no verdict, so it is denied. ${messageOf(error)}`;
      return { decision: 'deny', code: 'GOVERNANCE_UNAVAILABLE', reason, policy_hash: '' };
    }
  }

  /** The host can change its input during a wait, so a copy is judged. */
  #requestOf({ call }: GuardedCall, read: ReturnType<typeof readInput>): DecideRequest {
    const isFaulty = read instanceof InputFault;
    return {
      tool: call.tool,
      server: call.server || undefined,
      alias: call.alias || undefined,
      input: isFaulty ? {} : parseJsonOrThrow(read.json),
      fault: (call.fault ?? (isFaulty ? read.message : undefined))?.slice(0, 1000),
      proposed_at: iso(call.proposedAt),
    };
  }

  #originOf(guarded: GuardedCall): CallOrigin {
    const { agent, user, groups, harness } = guarded.caller;
    return {
      source: 'library',
      session_id: this.#sessionOf(guarded),
      agent: agent || undefined,
      user,
      groups,
      harness,
    };
  }

  #sessionOf({ caller: { sessionId } }: GuardedCall): string {
    return sessionId === NO_SESSION ? this.#ownSession : sessionId;
  }

  #keyOf(guarded: GuardedCall): string {
    return JSON.stringify([this.#sessionOf(guarded), guarded.context.outcomeKey]);
  }

  #take(guarded: GuardedCall): Allowed | undefined {
    if (guarded.context.outcomeKey !== undefined) {
      const allowed = this.#running.get(this.#keyOf(guarded));
      this.#running.delete(this.#keyOf(guarded));
      return allowed;
    }
    const unreported = this.#unreported.get(this.#sessionOf(guarded)) ?? [];
    const given = jsonOf(guarded.call.input);
    const place = unreported.findIndex(({ tool, json }) => tool === guarded.call.tool && json === given);
    return place < 0 ? undefined : unreported.splice(place, 1)[0]?.allowed;
  }

  /** A call with no reported result has run, but has not passed. */
  #endUnreported(guarded: GuardedCall): void {
    for (const { allowed, at } of this.#unreported.get(this.#sessionOf(guarded))?.splice(0) ?? []) {
      this.#report(allowed, true, false, at);
    }
  }

  #report(allowed: Allowed, ran: boolean, ok: boolean, at: number): void {
    const outcome = { ...allowed, ran, ok, finished_at: iso(at) };
    const sent: Promise<unknown> = this.#inTurn(allowed.session_id!, () => this.client.report(outcome))
      .catch((error: unknown) => this.#problem(`An outcome was not reported. ${messageOf(error)}`))
      .finally(() => this.#reports.delete(sent));
    this.#reports.add(sent);
  }

  #inTurn<T>(session: string, send: () => Promise<T>): Promise<T> {
    const ahead = this.#queues.get(session);
    const sent = ahead
      ? firstValueFrom(from(ahead).pipe(timeout({ first: TURN_MS, with: () => of(0) }))).then(send)
      : send();
    const done: Promise<unknown> = sent
      .catch(() => undefined)
      .then(() => this.#queues.get(session) === done && this.#queues.delete(session));
    this.#queues.set(session, done);
    return sent;
  }

  #tell(guarded: GuardedCall, ruling: Ruling): void {
    const { call, caller, context } = guarded;
    const about = { ...caller, sessionId: this.#sessionOf(guarded), now: Date.now(), hashKey };
    this.#listeners.verdict(() => gateVerdictOf({ ...verdictOn(call, ruling, about), ...ruling }, context));
  }

  #problem(message: string): void {
    this.#listeners.problem({ source: 'bridge', message });
  }
}
