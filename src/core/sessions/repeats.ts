import { defer, type Observable } from 'rxjs';
import { callKey, type Verdict } from '../../journal/events.js';
import type { JournalReader } from '../../journal/journal.js';
import { begin, forget, type History } from '../../policy/history.js';
import { keyOf, type ToolCall } from '../call.js';
import type { ApprovalService } from '../holds/approval-service.js';
import { type Controls, expiryOf, type OpenHold } from '../holds/controls.js';
import type { Denial } from '../holds/denials.js';
import { callerKey, usableUntil } from '../holds/repeatable.js';
import type { LimitLedger } from '../limits/ledger.js';
import type { Limits } from '../limits/limits.js';
import { isSameCall, maskName, type RecordContext, recordedCall } from '../records.js';
import type { SessionLog } from './session-log.js';

interface Waiting {
  /** For a repeat, the hold as if it had been made for this call, with `repeat_of`. */
  readonly hold: Verdict;
  /** For a repeat that has joined its hold, the history's clock at that moment. */
  readonly joinedAt?: number;
}

const canBeJoined = ({ verdict, decision, halt }: OpenHold, now: number): boolean =>
  !halt && now < (decision?.approved ? usableUntil(verdict, decision) : expiryOf(verdict));

/**
 * The repeatable holds that one request's calls wait for. A repeat that joins a hold is recorded only by the verdict
 * that ends the hold, which takes the first call's place in every count. Of several copies, only one can record that.
 */
export class Repeats {
  /** By `callKey`. */
  readonly #waiting = new Map<string, Waiting>();
  readonly #caller: string;
  /** Present while the journal is locked. */
  #latest: Controls | undefined;

  constructor(
    private readonly approvals: ApprovalService,
    private readonly log: SessionLog,
    private readonly context: () => RecordContext,
  ) {
    const caller = context();
    this.#caller = callerKey({ ...caller, session_id: caller.sessionId });
  }

  get isWaiting(): boolean {
    return this.#waiting.size > 0;
  }

  /** Those that a person made after the first request had ended. */
  get denials(): readonly Denial[] {
    return this.#controls.denials.filter(({ caller }) => caller === this.#caller);
  }

  get #controls(): Controls {
    return this.#latest ?? this.approvals.controls;
  }

  holdOf(call: ToolCall): Verdict | undefined {
    return this.#waiting.get(keyOf(call))?.hold;
  }

  /** Finds the open hold that each call repeats, an approved one first. Two equal calls need two holds. */
  match(calls: readonly ToolCall[]): void {
    const { holds, repeatable } = this.#controls;
    if (this.isWaiting) for (const call of calls) this.leave(keyOf(call));
    const ids = repeatable[this.#caller];
    if (!ids) return;

    const context = this.context();
    const taken = new Set([...this.#waiting.values()].map(({ hold }) => hold.hold_id));
    for (const call of calls) {
      const tool = maskName((call.restored?.masked ?? call).tool);
      const ofTool = ids.filter((id) => holds[id]!.verdict.tool === tool && !taken.has(id)).map((id) => holds[id]!);
      if (ofTool.length === 0) continue;
      const recorded = recordedCall(call, context);
      // With no key, calls that differ only in a secret have one hash.
      if (recorded.masked && !recorded.keyed_hash) continue;
      const same = ofTool.filter(
        (open) => isSameCall(open.verdict, recorded, context.hashKey) && canBeJoined(open, context.now),
      );
      const found = same.find(({ decision }) => decision?.approved) ?? same[0];
      if (!found) continue;
      const { masked, keyed_hash, ...hold } = found.verdict;
      const { at, turn_id, source_event_id, tool_call_id } = hold;
      // The hold's copy may lack arguments that are never stored.
      const stored = masked && { input: hold.input, input_hash: hold.input_hash, masked, keyed_hash };
      taken.add(hold.hold_id);
      this.#waiting.set(keyOf(call), {
        hold: { ...hold, ...recorded, ...stored, at, repeat_of: { turn_id, source_event_id, tool_call_id } },
      });
    }
  }

  /** From now on the call waits for this hold, which is its own or the one that it repeats. */
  wait(hold: Verdict): void {
    this.#waiting.set(callKey(hold), { hold, joinedAt: hold.repeat_of && this.log.state.history.clock });
  }

  leave(key: string): void {
    this.#waiting.delete(key);
  }

  /** A repeat must not count against itself, so it stands in for the call that was first held. */
  historyOf(history: History): History {
    if (!this.isWaiting) return history;
    for (const [key, { hold, joinedAt }] of [...this.#waiting].reverse()) {
      if (hold.repeat_of) history = forget(history, callKey(hold.repeat_of));
      if (joinedAt === undefined) continue;
      const later = history.running.filter(({ began }) => began > joinedAt);
      const earlier = history.running.filter(({ began }) => began <= joinedAt);
      const begun = begin({ ...history, running: earlier }, key, hold);
      history = { ...begun, running: [...begun.running, ...later] };
    }
    return history;
  }

  /** Matches the calls again and runs `work` under the journal's lock, so that two copies cannot each make a hold. */
  exclusively<T>(calls: readonly ToolCall[], work: (ledger?: LimitLedger) => T, limits?: Limits): Observable<T> {
    let latest: Controls;
    const read = async (reader: JournalReader): Promise<unknown> => (latest = await this.approvals.latest(reader));
    const run = (ledger?: LimitLedger): T => {
      this.#latest = latest;
      try {
        this.match(calls);
        return work(ledger);
      } finally {
        this.#latest = undefined;
      }
    };
    return limits?.exclusively(run, this.log, read) ?? defer(() => this.log.exclusively(read, run));
  }
}
