// A coding agent starts `hook` for every call, so this file loads as little as it can.
import type { IncomingMessage } from 'node:http';
import {
  DECIDE_PATH,
  type DecideReply,
  type DecideRequest,
  OUTCOME_PATH,
  type OutcomeReply,
  type OutcomeRequest,
  PREVIEW_PATH,
  type PreviewReply,
} from './protocol.js';

/** How long an answer may take, beyond any wait for a hold. The service may have to ask Intutic's hook gate. */
const TIMEOUT_MS = 15_000;
/** One request's wait for a hold. Load balancers cut a connection that is silent for a minute. */
const POLL_MS = 25_000;
const RETRY_MS = 500;
const MAX_REPLY_BYTES = 4 * 2 ** 20;

/** The service gave no answer to act on, so the call must not run. The message names the cause. */
export class BridgeError extends Error {
  override readonly name = 'BridgeError';

  constructor(
    message: string,
    /** Absent if no reply came. */
    readonly status?: number,
  ) {
    super(message);
  }
}

export interface Connection {
  readonly url: string;
  readonly key: string;
}

/** Undefined if there is no key. `BRIDGE_URL` alone is also how approvers' commands find the service. */
export function connectionIn(env: NodeJS.ProcessEnv): Connection | undefined {
  const [url, key] = [env.BRIDGE_URL?.trim(), env.BRIDGE_AGENT_KEY?.trim()];
  if (key && !url) throw new BridgeError('BRIDGE_AGENT_KEY is set, and BRIDGE_URL is not. Set both, or neither.');
  return url && key ? { url, key } : undefined;
}

export interface ClientOptions {
  /** Pass `stringifyJson` if an input may hold an `ExactNumber`. */
  readonly stringify?: (value: unknown) => string;
  readonly timeoutMs?: number | undefined;
}

export interface WaitOptions {
  /** Ends the wait. The hold stays open. */
  readonly signal?: AbortSignal | undefined;
  /** By default, for as long as the hold lasts. */
  readonly waitMs?: number | undefined;
  /** Called once, when the call turns out to be held. */
  readonly onHold?: ((hold: DecideReply) => void) | undefined;
}

const DECISIONS: readonly unknown[] = ['allow', 'deny', 'hold'];

function jsonIn(reply: IncomingMessage): Promise<Record<string, unknown> | undefined> {
  return new Promise((resolve, reject) => {
    let text = '';
    reply.setEncoding('utf8').on('error', reject);
    reply.on('data', (chunk: string) => {
      if ((text += chunk).length > MAX_REPLY_BYTES) reply.destroy(new Error('its reply is too large'));
    });
    reply.on('end', () => {
      try {
        resolve(JSON.parse(text) as Record<string, unknown>);
      } catch {
        resolve(undefined);
      }
    });
  });
}

/** Asks a running bridge for verdicts. Every failure is a `BridgeError`. */
export class DecisionClient {
  readonly #base: string;
  readonly #key: string;

  constructor(
    { url, key }: Connection,
    private readonly options: ClientOptions = {},
  ) {
    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password) {
      throw new BridgeError("BRIDGE_URL must be the bridge's address, such as http://127.0.0.1:8795.");
    }
    if (!/^[!-~]+$/.test(key)) throw new BridgeError('BRIDGE_AGENT_KEY holds a character that no key has.');
    this.#base = parsed.origin + parsed.pathname.replace(/\/+$/, '');
    this.#key = key;
  }

  /** One request. The verdict may be `hold`. */
  async decide(request: DecideRequest, signal?: AbortSignal): Promise<DecideReply> {
    const reply = await this.request(DECIDE_PATH, request, request.wait_ms, signal);
    if (DECISIONS.includes(reply.decision)) return reply as unknown as DecideReply;
    throw this.#notTheBridge();
  }

  /** Also waits for a hold to end, even across a restart of the service. The verdict is `hold` if the wait ends first. */
  async decideAndWait(request: DecideRequest, options: WaitOptions = {}): Promise<DecideReply> {
    const reply = await this.decide({ ...request, wait_ms: 0 });
    if (reply.decision !== 'hold') return reply;
    options.onHold?.(reply);
    return this.waitForHold(request, reply, options);
  }

  async waitForHold(request: DecideRequest, hold: DecideReply, options: WaitOptions): Promise<DecideReply> {
    const { signal, waitMs = Infinity } = options;
    let reply = hold;
    // The service ends the hold when it expires. This bound is for a service that has gone.
    const deadline = Math.min(Date.now() + waitMs, Date.parse(reply.expires_at ?? '') + TIMEOUT_MS || Infinity);
    let failure: BridgeError | undefined;
    while (reply.decision === 'hold' && !signal?.aborted && Date.now() < deadline) {
      const wait_ms = Math.ceil(Math.min(POLL_MS, deadline - Date.now()));
      const askedAt = Date.now();
      try {
        reply = await this.decide({ ...request, call_id: reply.call_id, wait_ms: Math.max(wait_ms, 0) }, signal);
        failure = undefined;
      } catch (error) {
        if (signal?.aborted) return reply;
        failure = error as BridgeError;
        if ((failure.status ?? 500) < 500) throw failure;
      }
      // A service that is down or stopping answers at once.
      const pauseMs = Math.min(askedAt + RETRY_MS, deadline) - Date.now();
      if (reply.decision === 'hold' && pauseMs > 0) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    if (failure && !signal?.aborted) throw failure;
    return reply;
  }

  async preview(request: DecideRequest): Promise<PreviewReply['would']> {
    return (await this.request(PREVIEW_PATH, request)).would as PreviewReply['would'];
  }

  async report(outcome: OutcomeRequest): Promise<OutcomeReply> {
    const { recorded } = await this.request(OUTCOME_PATH, outcome);
    if (typeof recorded === 'boolean') return { recorded };
    throw this.#notTheBridge();
  }

  /** A POST of `body` as JSON. Text is sent as it is. */
  async request(
    path: string,
    body: object | string,
    waitMs = 0,
    signal?: AbortSignal,
  ): Promise<Record<string, unknown>> {
    const { stringify = JSON.stringify } = this.options;
    const text = typeof body === 'string' ? body : stringify(body);
    const { status, json } = await this.#post(path, text, waitMs, signal).catch((error: NodeJS.ErrnoException) => {
      throw new BridgeError(`Cannot reach the bridge at ${this.#base}: ${error.message || error.code}.`);
    });
    if (status === 200 && json) return json;
    const cause = (json?.error as { message?: unknown } | undefined)?.message;
    const said = typeof cause === 'string' ? cause : 'Check BRIDGE_URL.';
    throw new BridgeError(`The bridge at ${this.#base} answered ${status}. ${said}`, status);
  }

  #notTheBridge(): BridgeError {
    return new BridgeError(`The reply from ${this.#base} is not the bridge's. Check BRIDGE_URL.`, 200);
  }

  async #post(
    path: string,
    body: string,
    waitMs: number,
    signal: AbortSignal | undefined,
  ): Promise<{ status: number; json: Record<string, unknown> | undefined }> {
    // `import` would evaluate every getter of these modules, one of which loads all of undici.
    const http = this.#base.startsWith('https:')
      ? process.getBuiltinModule('node:https')
      : process.getBuiltinModule('node:http');
    const headers = { authorization: `Bearer ${this.#key}`, 'content-type': 'application/json' };
    const limitMs = waitMs + (this.options.timeoutMs ?? TIMEOUT_MS);
    const request = http.request(this.#base + path, { method: 'POST', headers, signal });
    const timer = setTimeout(() => request.destroy(new Error(`no answer within ${limitMs / 1000} s`)), limitMs);
    try {
      return await new Promise((resolve, reject) => {
        request.on('error', reject).end(body);
        request.on('response', (reply) => {
          jsonIn(reply).then((json) => resolve({ status: reply.statusCode!, json }), reject);
        });
      });
    } finally {
      clearTimeout(timer);
    }
  }
}
