import { lastValueFrom } from 'rxjs';
import type { Batch, Outcome, ToolCall } from '../../../core/call.js';
import { type Gatekeeper, refusalText } from '../../../core/gatekeeper.js';
import type { Governor } from '../../../core/governor.js';
import { holdNotice } from '../../../core/holds/repeatable.js';
import { TRUEFORGE_MEMBER } from '../../../core/keys/agent-access.js';
import { JournalSession, type Shared } from '../../../core/sessions/journal-session.js';
import type { SessionLog } from '../../../core/sessions/session-log.js';
import type { SessionLogs } from '../../../core/sessions/session-logs.js';
import type { Ruling } from '../../../journal/events.js';
import { injectionSigns } from '../../../scanning/injection/scan.js';
import type { Decider, Decision, McpCall, Origin, Waiting } from './decider.js';
import { callerOf, type Identify } from './identify.js';

export interface LocalDeciderParts extends Shared {
  readonly governor: Governor;
  readonly sessions: SessionLogs;
  readonly identify: Identify;
  readonly holdTimeoutMs: number;
}

/** Puts calls to the governor of this process. */
export class LocalDecider implements Decider {
  readonly #unwritten = new Set<Promise<unknown>>();

  constructor(private readonly parts: LocalDeciderParts) {}

  get toolArguments(): Gatekeeper['toolArguments'] {
    return this.parts.governor.gate.toolArguments;
  }

  isAlwaysDenied(origin: Origin, tool: string): boolean {
    // TrueForge fails every turn of an agent that names a tool which its server does not list.
    if (origin.identity.member === TRUEFORGE_MEMBER) return false;
    const { agent, harness } = callerOf(origin);
    return this.parts.governor.gate.alwaysBlocks?.({ server: origin.server, tool, agent, harness }) ?? false;
  }

  async decide(mcpCall: McpCall, waiting: Waiting): Promise<Decision> {
    const { governor, sessions, identify, holdTimeoutMs } = this.parts;
    const { server, tool, input, objection, restored } = mcpCall;
    const { caller, call: identified } = await identify(mcpCall);
    const call: ToolCall = { server, tool, input, objection, restored, proposedAt: Date.now(), ...identified };
    const batch: Batch = { calls: [call], release: 'each', holdTimeoutMs, ...waiting };

    const { log, session, first } = await sessions.exclusively(caller, async (log) => {
      const session = new JournalSession(caller, log, this.parts);
      return { log, session, first: (await lastValueFrom(governor.judge(batch, session))).ruling };
    });
    const lastWord = async (soFar: Ruling): Promise<Ruling> => {
      await governor.awaitHolds(batch, session).forEach((verdict) => (soFar = verdict));
      return soFar;
    };
    const ruling = await lastWord(first);
    if (ruling.decision === 'hold') return { refusal: holdNotice(session.openVerdict(call)!) };
    if (ruling.decision === 'deny') return { refusal: refusalText(ruling) };
    return {
      permit: {
        refusal: () => lastWord(ruling).then((again) => (again.decision === 'deny' ? refusalText(again) : undefined)),
        report: (outcome, text) => {
          const injection = text ? injectionSigns(text, 'tool_result') : [];
          this.#report(call, injection.length > 0 ? { ...outcome, injection } : outcome, session, log);
        },
      },
    };
  }

  /** Resolves once every outcome so far is on disk. */
  async flush(): Promise<void> {
    await Promise.all(this.#unwritten);
    await this.parts.sessions.flush();
  }

  #report(call: ToolCall, outcome: Outcome, judgedIn: JournalSession, judgedLog: SessionLog): void {
    const { governor, sessions } = this.parts;
    const { caller } = judgedIn;
    const record = (session: JournalSession): unknown =>
      session.openVerdict(call) && governor.recordOutcome(call, outcome, session);
    if (sessions.isCurrent(caller, judgedLog)) return void record(judgedIn);
    // The session's next call waits for this. If it fails, the journal is down, and says so itself.
    const written = sessions
      .exclusively(caller, (log) => record(new JournalSession(caller, log, this.parts)))
      .catch(() => undefined);
    this.#unwritten.add(written);
    void written.then(() => this.#unwritten.delete(written));
  }
}
