import { agentReason } from '../../core/gatekeeper.js';
import { succeeded } from '../../policy/footprint.js';
import { callOf, jsonOf } from './call.js';
import type { GateClient } from './client.js';
import { ConnectedJudge } from './connected.js';
import { Enforcer } from './enforcer.js';
import { IntuticGateHold, IntuticGateRefusal } from './errors.js';
import type { Judge } from './judge.js';
import { bridgeOf, clientFromEnvironment, settingsOf } from './settings.js';
import type { CallContext, GateConfig, Guard } from './types.js';

function reportsSuccess(result: unknown): boolean {
  try {
    return succeeded(result);
  } catch {
    return false;
  }
}

function judgeOf(config: GateConfig, client: GateClient | null): Judge {
  const bridge = bridgeOf(config);
  return bridge ? new ConnectedJudge(bridge, config) : new Enforcer(settingsOf(config, client), config);
}

/** The daemon's gate in this process, or the way to a running bridge. It prints nothing and never keeps the process alive. */
export class Gate implements Guard {
  readonly cfg: GateConfig & { workspaceId: string; enforce: boolean; useHookGate: boolean; useSopRules: boolean };
  readonly client: GateClient | null;
  /** Absent under `enforce: false`. */
  readonly #judge: Judge | undefined;
  #closed = false;

  /** With no client, `INTUTIC_API_KEY` makes one. Throws if the rules are broken, or if there are none. */
  constructor(config: GateConfig = {}, client: GateClient | null = null) {
    this.client = client ?? clientFromEnvironment(config);
    // Logging the gate must not show the key.
    const { bridgeKey, ...shown } = config;
    this.cfg = {
      ...shown,
      workspaceId: config.workspaceId ?? this.client?.workspaceId ?? '',
      enforce: config.enforce !== false,
      useHookGate: config.useHookGate !== false,
      useSopRules: config.useSopRules !== false,
    };
    this.#judge = this.cfg.enforce ? judgeOf(config, this.client) : undefined;
  }

  /** Resolves if the call may run, and rejects with an `IntuticGateRefusal` if not. */
  async guard(tool: string, input: unknown, context: CallContext = {}): Promise<void> {
    if (!this.#judge) return;
    if (this.#closed) throw new IntuticGateRefusal('The gate is closed, so no call is judged.', 'GATE_CLOSED');
    const judgement = await this.#judge.decide(callOf(tool, input, context, this.client));
    if (judgement.decision === 'allow') return;
    if (judgement.decision === 'hold') {
      throw new IntuticGateHold(
        agentReason(judgement),
        this.#judge instanceof ConnectedJudge ? judgement.hold_id : undefined,
      );
    }
    throw new IntuticGateRefusal(agentReason(judgement), judgement.code, judgement.incident_id);
  }

  /** Whether a halt or the rules would deny the call now. It records nothing, and `false` is no leave to run the call. */
  async denies(tool: string, input: unknown, context: CallContext = {}): Promise<boolean> {
    return this.#judge !== undefined && (this.#closed || this.#judge.denies(callOf(tool, input, context, this.client)));
  }

  /** Tells order rules that a call has run. `result` is what its tool returned, or the error that it threw. */
  recordOutcome(tool: string, input: unknown, result: unknown, context: CallContext = {}): void {
    const call = callOf(tool, jsonOf(input) === undefined ? {} : input, context, this.client);
    this.#judge?.recordOutcome(call, reportsSuccess(result));
  }

  /** Takes back a call that was allowed with an `outcomeKey` and will never run, so that it does not count. */
  withdraw(context: CallContext): void {
    this.#judge?.withdraw(callOf('', {}, context, this.client));
  }

  /** Reaches the bridge or the control plane now, and rejects with the cause if it cannot. The first call does so otherwise. */
  async ready(): Promise<void> {
    await this.#judge?.ready();
  }

  /** Waits for `onVerdict`, and sends the outcomes and hook events that are waiting. It never rejects, and never waits for ever. */
  async flush(): Promise<void> {
    await this.#judge?.flush();
  }

  /** Stops following the rules, and flushes. Later calls are refused. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#judge?.close();
  }
}
