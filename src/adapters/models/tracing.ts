import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Caller } from '../../core/call.js';
import type { Refusal } from '../../core/keys/refusal.js';
import type { Meter } from '../../insights/spend/meter.js';
import { NO_SESSION, type Ruling } from '../../journal/events.js';
import type { Advisory, EnforcementAction, Payer, Trace } from '../../journal/proxy-events.js';
import { traceparentIn } from '../../util/http/traceparent.js';
import { labelOf, sessionIdIn } from './headers.js';

/** Of all that happened to a request, its trace names what comes last here. */
const WEIGHT: Record<EnforcementAction, number> = { BYPASS: 0, ENHANCE: 1, HIJACK: 2, REASK: 3, OBSERVED: 4, KILL: 5 };

const MOST_FINDINGS = 50;

const NOTHING_USED = { rawInputTokens: 0, outputTokens: 0, actualCostUsd: 0 };

/** Gathers a request's trace as the request goes. It is given names and counts, and never any text of a prompt. */
export class Tracing {
  readonly id = randomUUID();
  readonly sessionId: string | undefined;
  readonly harness: string;
  model = '';
  routedModel: string | undefined;
  meter: Meter | undefined;
  attempts = 0;
  #action: EnforcementAction = 'BYPASS';
  #code: string | undefined;
  #shortfall: Trace['shortfall'];
  #status = 200;
  readonly #runId: string | undefined;
  readonly #traceparent: string | undefined;
  readonly #began = performance.now();
  readonly #calls = { allowed: 0, refused: 0 };
  readonly #findings: Advisory[] = [];

  constructor(
    private readonly api: Trace['api'],
    readonly payer: Payer,
    headers: IncomingHttpHeaders,
  ) {
    const sessionId = labelOf(sessionIdIn(headers));
    this.sessionId = sessionId === NO_SESSION ? undefined : sessionId;
    this.harness = labelOf(headers['x-intutic-harness']) ?? 'generic';
    this.#runId = labelOf(headers['x-loop-run-id']);
    this.#traceparent = traceparentIn(headers);
  }

  get caller(): Caller {
    const { id: traceId, sessionId = NO_SESSION, harness, payer } = this;
    return {
      source: 'proxy',
      sessionId,
      agent: null,
      harness,
      member: payer.member,
      user: payer.member,
      groups: payer.groups,
      workspace: payer.workspace,
      traceId,
      traceparent: this.#traceparent,
    };
  }

  get findings(): readonly Advisory[] {
    return this.#findings;
  }

  did(action: EnforcementAction, { code, status, shortfall }: Partial<Refusal> = {}): void {
    if (WEIGHT[action] > WEIGHT[this.#action]) this.#action = action;
    this.#code = code ?? this.#code;
    this.#shortfall = shortfall ?? this.#shortfall;
    this.#status = status ?? this.#status;
  }

  found(finding: Advisory): void {
    this.did('ENHANCE');
    const isKnown = this.#findings.some(
      ({ kind, name, where }) => kind === finding.kind && name === finding.name && where === finding.where,
    );
    if (!isKnown && this.#findings.length < MOST_FINDINGS) this.#findings.push(finding);
  }

  judged({ warnings = [], shadow = [] }: Ruling): void {
    for (const { rule_id } of warnings) this.found({ kind: 'warning', name: rule_id, where: 'tool_call' });
    for (const { rule_id } of shadow) this.found({ kind: 'shadow', name: rule_id, where: 'tool_call' });
  }

  count(outcome: keyof Trace['calls'], calls: number): void {
    this.#calls[outcome] += calls;
  }

  finish(): Trace {
    return {
      event: 'trace',
      at: new Date().toISOString(),
      traceId: this.id,
      session_id: this.sessionId,
      run_id: this.#runId,
      traceparent: this.#traceparent,
      harnessType: this.harness,
      ...this.payer,
      api: this.api,
      requestedModel: this.model,
      actualModelRouted: this.routedModel,
      ...(this.meter?.totals(this.routedModel) ?? NOTHING_USED),
      enforcementAction: this.#action,
      code: this.#code,
      shortfall: this.#shortfall,
      status: this.#status,
      durationMs: Math.round(performance.now() - this.#began),
      attempts: this.attempts,
      calls: this.#calls,
      findings: this.#findings.length > 0 ? this.#findings : undefined,
    };
  }
}
