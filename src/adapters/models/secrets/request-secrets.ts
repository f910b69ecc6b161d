import { hash } from 'node:crypto';
import type { Target, ToolCall } from '../../../core/call.js';
import type { Gatekeeper } from '../../../core/gatekeeper.js';
import { noteOrigin } from '../../../core/secrets/destinations.js';
import { Masking } from '../../../core/secrets/masking.js';
import { Restoration } from '../../../core/secrets/restoration.js';
import { restoreCall } from '../../../core/secrets/restore-call.js';
import type { Vault } from '../../../core/secrets/vault.js';
import { PLACEHOLDER_START, PLACEHOLDERS } from '../../../scanning/secrets/placeholder.js';
import type { Pausable } from '../../../util/slices.js';
import type { Api, ConversationItem, WireCall } from '../api.js';
import { type ReadCall, readCall } from '../calls.js';
import { Refused } from '../failures.js';
import type { Json } from '../json.js';
import { newsIn, textIn } from '../prompt.js';
import type { Tracing } from '../tracing.js';
import { maskRequest } from './mask-request.js';
import { PLACES } from './places.js';
import { AnswerRestorer } from './restore-answer.js';

const RUN_BY_PROVIDER = {
  code: 'SECRET_LOST',
  reason: 'The provider would run this call itself, and it is never given a secret. Make the call without one.',
};

/** The secrets of one request: masked on the way to the provider, and restored on the way back. */
export class RequestSecrets {
  /** One for all of the request's parts, so that a password in one is known in the next. */
  readonly #masking: Masking;
  readonly #restoration: Restoration;

  constructor(
    private readonly vault: Vault,
    private readonly tracing: Tracing,
    /** The key that the client sent. */
    apiKey: string,
    private readonly toolArguments: Gatekeeper['toolArguments'],
  ) {
    const { payer, sessionId = '' } = tracing;
    const owner = payer.key ? JSON.stringify([payer.workspace, payer.member ?? payer.key]) : hash('sha256', apiKey);
    this.#masking = new Masking(vault, { owner, sessionId });
    this.#restoration = new Restoration(vault, { owner, sessionId });
  }

  /** Masks a request in place, and says whether that changed it. Throws if it holds a kind that is refused. */
  *mask(request: Json, api?: Api): Pausable<boolean> {
    const masking = this.#masking;
    const isChanged = yield* maskRequest(request, masking);
    for (const name of masking.kinds) this.tracing.found({ kind: 'secret', name, where: 'prompt' });
    const { refused } = masking;
    if (refused) {
      const message = `The request holds a secret of the kind ${refused}, and was not sent. Take it out of the conversation.`;
      throw new Refused({ status: 400, code: 'dlp_policy_violation', message });
    }
    if (api && isChanged) this.#noteOrigins(api.conversation(request), masking);
    return isChanged;
  }

  /** Absent if there is nothing to restore. Ask once the request is masked. */
  answerRestorer(request: Json, api: Api): AnswerRestorer | undefined {
    const places = this.#restoration.isNeeded && PLACES[api.name];
    return places ? new AnswerRestorer(places, this.#restoration, places.asksForJson(request)) : undefined;
  }

  /** A call of the model's, as the client will get it. */
  readCall(
    wire: WireCall,
    conversation: () => readonly ConversationItem[],
  ): ReadCall & Pick<ToolCall, 'objection' | 'restored'> {
    const { harness } = this.tracing;
    const text = wire.arguments;
    if (!text?.includes(PLACEHOLDER_START)) return readCall(wire, harness);

    let given: string | undefined;
    const wasGiven = (placeholder: string): boolean =>
      (given ??= textIn(conversation().map((item) => ('content' in item ? item.content : '')))).includes(placeholder);
    const read = (restored: string): ReadCall => readCall({ ...wire, arguments: restored }, harness);
    const call = restoreCall({ text, read, wasGiven, toolArguments: this.toolArguments }, this.#restoration);
    const isRunByProvider = wire.keepsId && wire.server !== undefined;
    return call.restored && isRunByProvider ? { ...read(text), objection: RUN_BY_PROVIDER } : call;
  }

  /** Older results were read with an earlier request, unless this process has not seen the conversation before. */
  #noteOrigins(conversation: readonly ConversationItem[], masking: Masking): void {
    const results = new Set(masking.hasNew ? conversation : newsIn(conversation));
    const calls = new Map<string | undefined, WireCall[]>();
    const callOf = (wire: WireCall): Target => readCall(wire, this.tracing.harness);
    for (const item of conversation) {
      if (item.kind === 'call') {
        const name = item.call.id ?? item.call.name;
        calls.set(name, [...(calls.get(name) ?? []), item.call]);
      } else if (item.kind === 'result') {
        const wire = (calls.get(item.id) ?? calls.get(item.name))?.shift();
        const placeholders = wire && results.has(item) && textIn(item.content).match(PLACEHOLDERS);
        if (!placeholders) continue;
        const secrets = placeholders.flatMap((placeholder) => this.vault.get(placeholder) ?? []);
        noteOrigin(
          secrets.filter((secret) => masking.secrets.has(secret)),
          callOf(wire),
          this.toolArguments,
        );
      }
    }
  }
}
