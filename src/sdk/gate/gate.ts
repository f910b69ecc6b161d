import { agentReason } from '../../core/gatekeeper.js';
import { succeeded } from '../../policy/footprint.js';
import { callOf, jsonOf } from './call.js';
import type { GateClient } from './client.js';
import { Enforcer } from './enforcer.js';
import { IntuticGateHold, IntuticGateRefusal } from './errors.js';
import { clientFromEnvironment, settingsOf } from './settings.js';
import type { CallContext, GateConfig, Guard } from './types.js';

function reportsSuccess(result: unknown): boolean {
  try {
    return succeeded(result);
  } catch {
    return false;
  }
}

/** The daemon's gate, in this process. It prints nothing and never keeps the process alive. */
export class Gate implements Guard {
  readonly cfg: GateConfig & { workspaceId: string; enforce: boolean; useHookGate: boolean; useSopRules: boolean };
  readonly client: GateClient | null;
  /** Absent under `enforce: false`. */
  readonly #enforcer: Enforcer | undefined;
  #closed = false;

  /** With no client, `INTUTIC_API_KEY` makes one. Throws if the rules are broken, or if there are none. */
  constructor(config: GateConfig = {}, client: GateClient | null = null) {
    this.client = client ?? clientFromEnvironment(config);
    this.cfg = {
      ...config,
      workspaceId: config.workspaceId ?? this.client?.workspaceId ?? '',
      enforce: config.enforce !== false,
      useHookGate: config.useHookGate !== false,
      useSopRules: config.useSopRules !== false,
    };
    this.#enforcer = this.cfg.enforce ? new Enforcer(settingsOf(config, this.client), config) : undefined;
  }

  /** Resolves if the call may run, and rejects with an `IntuticGateRefusal` if not. */
  async guard(tool: string, input: unknown, context: CallContext = {}): Promise<void> {
    if (!this.#enforcer) return;
    if (this.#closed) throw new IntuticGateRefusal('The gate is closed, so no call is judged.', 'GATE_CLOSED');
    const judgement = await this.#enforcer.decide(callOf(tool, input, context, this.client));
    if (judgement.decision === 'allow') return;
    if (judgement.decision === 'hold') throw new IntuticGateHold(agentReason(judgement));
    throw new IntuticGateRefusal(agentReason(judgement), judgement.code, judgement.incident_id);
  }

  /** Tells order rules that a call has run. `result` is what its tool returned, or the error that it threw. */
  recordOutcome(tool: string, input: unknown, result: unknown, context: CallContext = {}): void {
    const call = callOf(tool, jsonOf(input) === undefined ? {} : input, context, this.client);
    this.#enforcer?.recordOutcome(call, reportsSuccess(result));
  }

  /** Takes back a call that was allowed with an `outcomeKey` and will never run, so that it does not count. */
  withdraw(context: CallContext): void {
    this.#enforcer?.withdraw(callOf('', {}, context, this.client));
  }

  /** Loads the control plane's rules now, and rejects with the cause if it cannot. The first call does so otherwise. */
  async ready(): Promise<void> {
    await this.#enforcer?.rulebook.loaded();
  }

  /** Waits for `onVerdict`, and sends the hook events that are waiting. It never rejects, and never waits for ever. */
  async flush(): Promise<void> {
    await Promise.all([this.#enforcer?.listeners.flush(), this.#enforcer?.rulebook.reporter?.flush()]);
  }

  /** Stops following the rules, and flushes. Later calls are refused. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#enforcer?.listeners.flush(), this.#enforcer?.rulebook.close()]);
  }
}
