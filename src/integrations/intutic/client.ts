import { map, Observable, of } from 'rxjs';
import { messageOf } from '../../util/errors.js';
import type { HookGateOutcome } from '../../core/judge.js';
import type { ProposedCall } from '../../policy/judgement.js';
import { cutText, maskText } from '../../core/input/mask.js';
import { type JsonClient, type JsonReply, TooLargeError } from '../../util/http/body.js';
import { baseUrlOf, headerWordOf } from '../../util/http/settings.js';
import { qualifiedName } from '../../policy/call.js';
import { SECRET } from '../../scanning/secrets/mask-text.js';
import { ControlPlaneError } from './failure.js';
import { callerFields, MAX_REASON, MAX_TOOL_NAME } from './fields.js';
import type { HookEvent } from './hook-event.js';
import { RateLimit } from './rate-limit.js';
import { type HoldRecord, readHoldReceipt, readReview, type Review } from './review.js';
import { readAnswer, readReceipt, readRules, readVerdict, type RemoteRules } from './wire.js';

const DEFAULT_TIMEOUT_MS = 5000;
const MAX_RULES_BYTES = 16 * 2 ** 20;
const MAX_ANSWER_BYTES = 2 ** 20;

export interface ControlPlaneOptions {
  readonly baseUrl: string;
  readonly apiKey: string;
  readonly workspaceId: string;
  readonly client: JsonClient;
  /** For each request. */
  readonly timeoutMs?: number;
}

export type GateCall = Pick<ProposedCall, 'server' | 'tool' | 'input' | 'sessionId' | 'harness'>;

/**
 * Intutic's control plane. Each subscription to a method's result makes one request, which unsubscribing cancels,
 * and fails with a `ControlPlaneError`. Retrying and pacing are left to the caller.
 */
export class ControlPlane {
  readonly workspaceId: string;
  readonly rateLimit = new RateLimit();
  // Truly private, so that printing this object cannot show the key.
  readonly #apiKey: string;
  readonly #origin: string;
  readonly #prefix: string;
  readonly #timeoutMs: number;
  readonly #client: JsonClient;

  constructor({ baseUrl, apiKey, workspaceId, client, timeoutMs = DEFAULT_TIMEOUT_MS }: ControlPlaneOptions) {
    const api = new URL(`${baseUrlOf('INTUTIC_CONTROL_PLANE_URL', baseUrl)}/api/v1/`);
    this.#origin = api.origin;
    this.#prefix = api.pathname;
    this.#client = client;
    this.#apiKey = headerWordOf('INTUTIC_API_KEY', apiKey);
    this.workspaceId = headerWordOf('INTUTIC_WORKSPACE_ID', workspaceId);
    this.#timeoutMs = timeoutMs;
  }

  rules(): Observable<RemoteRules> {
    const query = new URLSearchParams({ workspaceId: this.workspaceId, active: 'true' }).toString();
    return this.#request(`sop/rules?${query}`, MAX_RULES_BYTES).pipe(
      map((answer) => (answer.statusCode === 200 && readRules(answer.body)) || this.#fail(answer, 'a list of rules')),
    );
  }

  /** The gate's verdict. An answer that holds none is an error. */
  hookGate(call: GateCall): Observable<HookGateOutcome> {
    const toolName = qualifiedName(call);
    if (toolName.length > MAX_TOOL_NAME) {
      // A shortened name could slip past a rule that the whole name meets.
      const reason = `Intutic's hook gate cannot judge a tool whose name is over ${MAX_TOOL_NAME} characters.`;
      return of({ allowed: false, reached: true, code: 'INVALID_REQUEST', reason });
    }
    const { workspaceId } = this;
    const body = { toolName, toolInput: call.input, workspaceId, ...callerFields(call.sessionId, call.harness) };
    return this.#request('hook-gate', MAX_ANSWER_BYTES, body).pipe(
      map((answer) => {
        const verdict = readVerdict(answer.statusCode, answer.body) ?? this.#fail(answer, 'a verdict');
        return verdict.reason === undefined ? verdict : { ...verdict, reason: this.#quote(verdict.reason) };
      }),
    );
  }

  /** Sends one batch, and emits how many of its events the control plane dropped as malformed. */
  sendEvents(batch: readonly HookEvent[]): Observable<{ rejected: number }> {
    const events = batch.map((event) => ({ ...event, workspaceId: this.workspaceId }));
    return this.#request('hook-events', MAX_ANSWER_BYTES, { events }).pipe(
      map((answer) => (answer.statusCode < 300 && readReceipt(answer.body)) || this.#fail(answer, 'a receipt')),
    );
  }

  /** Puts holds in the review queue, and emits how many of them it dropped. */
  fileHolds(holds: readonly HoldRecord[]): Observable<{ dropped: number }> {
    return this.#request('decisions', MAX_ANSWER_BYTES, { holds }).pipe(
      map((answer) => (answer.statusCode < 300 && readHoldReceipt(answer.body)) || this.#fail(answer, 'a receipt')),
    );
  }

  review(holdId: string): Observable<Review> {
    return this.#request(`decisions/${holdId}`, MAX_ANSWER_BYTES).pipe(
      map((answer): Review => {
        if (answer.statusCode === 404) return { status: 'unknown hold' };
        return (answer.statusCode === 200 && readReview(answer.body)) || this.#fail(answer, "a hold's status");
      }),
    );
  }

  #request(path: string, maxBytes: number, json?: object): Observable<JsonReply> {
    const headers = {
      authorization: `Bearer ${this.#apiKey}`,
      'x-workspace-id': this.workspaceId,
      accept: 'application/json',
    };
    const request = {
      origin: this.#origin,
      path: this.#prefix + path,
      headers,
      json,
      maxBytes,
      timeoutMs: this.#timeoutMs,
    };
    return new Observable((subscriber) => {
      const settle = this.rateLimit.begin();
      subscriber.add(() => settle(undefined, Date.now()));
      return this.#client(request).subscribe({
        next(reply) {
          settle(reply, Date.now());
          subscriber.next(reply);
          subscriber.complete();
        },
        error: (error: unknown) => subscriber.error(this.#noAnswer(error)),
      });
    });
  }

  #noAnswer(error: unknown): ControlPlaneError {
    if (error instanceof TooLargeError) return new ControlPlaneError(`Intutic's answer is ${error.message}.`);
    const where = `${this.#origin} (${this.#quote(messageOf(error) || 'no connection')})`;
    return new ControlPlaneError(`Intutic is unreachable at ${where}. Check INTUTIC_CONTROL_PLANE_URL.`);
  }

  /** Text from the other side, which may echo the key or a call's secrets. A word is never cut before it is masked. */
  #quote(text: string): string {
    const keyless = this.#apiKey.length < 6 ? text : text.replaceAll(this.#apiKey, SECRET);
    return cutText(maskText(keyless), 4 * MAX_REASON);
  }

  #fail({ statusCode: status, body }: JsonReply, expected: string): never {
    const { code, decisionId, reason, detail, error } = readAnswer(body);
    const said = [code, detail ?? reason ?? error].filter(Boolean).join(': ');
    const cause = `HTTP ${status}${said && `, ${this.#quote(said)}`}${body === undefined ? ', no JSON' : ''}`;
    if (code === 'GOVERNANCE_UNAVAILABLE') {
      throw new ControlPlaneError(`Intutic could not run its checks (${cause}).`, 503, { code, decisionId });
    }
    if (status === 401 || status === 403) {
      const fix = 'Check INTUTIC_API_KEY and INTUTIC_WORKSPACE_ID.';
      throw new ControlPlaneError(`Intutic rejected the API key (${cause}). ${fix}`, status);
    }
    const fix = status < 429 ? ' Check INTUTIC_CONTROL_PLANE_URL.' : '';
    throw new ControlPlaneError(`Intutic answered without ${expected} (${cause}).${fix}`, status);
  }
}
