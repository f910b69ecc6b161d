import { stringifyJson } from '../../../util/json.js';
import type { Answer, Api, RefusedCall, Relay } from '../api.js';
import type { Continuations } from '../continuation-cache.js';
import { type Json, parseObject } from '../json.js';
import type { Tracing } from '../tracing.js';
import { AnswerKeys } from './answer-keys.js';
import { entriesOf, type Hidden, ModelTurn, NOTHING_SHOWN, turnsOf } from './model-turn.js';
import { type ByKey, type Payload, restore } from './restore.js';
import { Seal } from './seal.js';
import { MARK, PayloadRelay, unwrap, withPayload } from './signatures.js';
import type { Transcript } from './transcript.js';

interface Options {
  readonly form: Transcript;
  /** The client's request once it is masked. If that changed nothing its bytes will do, which take less room. */
  readonly sent: Json | Buffer;
  readonly sessionId: string | undefined;
  readonly continuations: Continuations;
  readonly seal: Seal;
}

/** Of a refused call's arguments, the model is reminded of this many characters. */
const LONGEST_ARGUMENTS = 20_000;

/**
 * The turns of one request that the provider sees and the client does not: refused attempts with their results, and a
 * filter's notice. Later requests get them back in the same place. So the model knows what was refused, the provider's
 * cache still matches, and thinking is still preceded by what it is bound to.
 *
 * They hold the model's words, which the journal never does, so they travel sealed in signatures that the client returns.
 */
export class HiddenTurns {
  #hidden: Hidden | undefined;
  #unsent: ByKey = [];
  readonly #refused = new Set<string>();

  private constructor(private readonly options: Options) {}

  /** Undefined for a route whose requests hold no conversation. `secret` is the same on every replica. */
  static of(
    { transcript: form }: Api,
    sent: Json | Buffer,
    { payer, sessionId }: Tracing,
    continuations: Continuations,
    secret: Buffer,
  ): HiddenTurns | undefined {
    const seal = new Seal(secret, [payer.workspace, payer.member, form?.name]);
    return form && new HiddenTurns({ form, sent, sessionId, continuations, seal });
  }

  /** The request with nothing put back. */
  get clientsRequest(): Json {
    const { sent } = this.options;
    return Buffer.isBuffer(sent) ? parseObject(sent.toString())! : sent;
  }

  /**
   * Puts back, in place, the hidden turns of earlier requests. Says whether it changed anything. `bytes` are
   * what the client sent.
   */
  restore(request: Json, bytes: Buffer): boolean {
    const { form, sessionId, continuations } = this.options;
    if (continuations.isEmpty && !bytes.includes(MARK)) return false;
    const sent = form.entries(request);
    const { entries, unsent } = restore(sent, { ...this.options, keys: new AnswerKeys(form, request, sessionId) });
    this.#unsent = unsent;
    if (entries.length === sent.length && entries.every((entry, at) => entry === sent[at])) return false;
    request[form.field] = entries;
    return true;
  }

  /** The request's last entry is the proxy's. */
  addNotice(request: Json): void {
    this.#hidden = { entries: this.options.form.entries(request).slice(-1), shown: NOTHING_SHOWN };
  }

  /** Hides a refused attempt, and returns the request that tells the model of it. */
  followUp(request: Json, answer: Answer, refusals: readonly RefusedCall[], wasStreamed: boolean): Json {
    const { form } = this.options;
    const turns = this.#asProvided(answer.turns(refusals));
    const { entries = [], shown = NOTHING_SHOWN } = this.#hidden ?? {};
    this.#hidden = {
      entries: [...entries, ...turns.flatMap(entriesOf)],
      shown: wasStreamed ? this.#modelTurn(turns).shownAfter(shown) : shown,
    };
    this.#noteRefused(answer, refusals);
    const next = answer.followUp(request, refusals);
    return { ...next, [form.field]: this.#asProvided(form.entries(next)).flatMap(entriesOf) };
  }

  /** The relay for the next attempt, whose signatures then carry what is hidden so far. */
  carriedBy(relay: Relay): Relay {
    const payload = this.#payload();
    return payload ? new PayloadRelay(relay, payload, this.options.form) : relay;
  }

  /** The same for a whole answer. */
  carriedIn(body: string | Buffer): string | Buffer {
    const payload = this.#payload();
    return payload ? withPayload(body.toString(), payload, this.options.form) : body;
  }

  /** Remembers the hidden turns too, for an answer that has no signature or a client that drops it. */
  released(answer: Answer, ids: readonly string[]): void {
    const hidden = this.#hidden;
    if (!hidden) return;
    const turn = this.#modelTurn(this.#asProvided(answer.turns(ids.map((id) => ({ id, text: '' })))));
    const keys = this.#keysOfAnswer();
    const text = hidden.shown.text + turn.text;
    const signatures = [undefined, turn.lastSignature ?? hidden.shown.lastSignature];
    const byContent = signatures.map((signature) => keys.ofContent(turn, text, signature));
    for (const key of new Set([...keys.ofIds([ids[0], turn.parts.at(-1)?.id]), ...byContent])) {
      this.options.continuations.set('answer', key, { hidden });
    }
  }

  /**
   * A notice says why, but not of which call. The model is reminded of that in words, since the provider has not
   * accepted the last attempt as a turn, and one that it rejects would end the conversation for good.
   */
  refused(answer: Answer, refusals: readonly RefusedCall[]): void {
    this.#noteRefused(answer, refusals);
    const refused = ['\n\nThese calls did not run:', ...this.#refused].join('\n');
    this.options.continuations.set('answer', this.#keysOfAnswer().ofNotice, { refused });
  }

  #noteRefused({ calls }: Answer, refusals: readonly RefusedCall[]): void {
    calls.forEach(({ name = '', arguments: text = '' }, at) => {
      // Providers reject half a character.
      const start = text.slice(0, LONGEST_ARGUMENTS).replace(/[\ud800-\udbff]$/, '');
      this.#refused.add(`- ${name} ${start}: ${refusals[at]?.text ?? ''}`);
    });
  }

  #payload(): Buffer | undefined {
    if (!this.#hidden && this.#unsent.length === 0) return undefined;
    return this.options.seal.close(stringifyJson({ hidden: this.#hidden, earlier: this.#unsent } satisfies Payload));
  }

  /** A relay has only seen the signatures with their payloads. */
  #asProvided(entries: readonly Json[]): (ModelTurn | Json)[] {
    return turnsOf(this.options.form, entries).map((turn) =>
      turn instanceof ModelTurn ? turn.withSignatures((text) => unwrap(text).signature) : turn,
    );
  }

  #modelTurn(turns: readonly (ModelTurn | Json)[]): ModelTurn {
    return turns.find((turn) => turn instanceof ModelTurn) ?? new ModelTurn(this.options.form, []);
  }

  #keysOfAnswer(): AnswerKeys {
    const { form, sessionId } = this.options;
    const request = this.clientsRequest;
    const keys = new AnswerKeys(form, request, sessionId);
    for (const turn of turnsOf(form, form.entries(request))) keys.pass(turn);
    return keys;
  }
}
