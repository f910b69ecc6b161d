import { bytesAsText } from '../../insights/spend/size.js';
import { stringifyJson } from '../../util/json.js';
import type { Answer, AnswerContext, ConversationItem, RefusedCall, Relay } from './api.js';
import { Attempt } from './attempt.js';
import type { Client } from './client.js';
import type { ProxyContext } from './context.js';
import type { Continuations } from './continuation-cache.js';
import { ProviderFailure, Refused } from './failures.js';
import { askFilters, refusalBy } from './filtering.js';
import { type Envelope, labelOf, withoutKey } from './headers.js';
import type { HiddenTurns } from './hidden-turns/hidden-turns.js';
import type { Intake } from './intake.js';
import { type Json, parseObject } from './json.js';
import { type Block, blockOf, refusedCallOf } from './refusals.js';
import { Review } from './review.js';
import type { Route } from './routes.js';
import type { RequestSecrets } from './secrets/request-secrets.js';
import type { Tracing } from './tracing.js';

/** The first answer, and two more tries. */
const MOST_ATTEMPTS = 3;

export interface Admitted {
  readonly route: Route;
  readonly envelope: Envelope;
  /** The proxy's own key for the provider, if the request goes on that. */
  readonly heldKey: string | undefined;
  readonly client: Client;
  readonly tracing: Tracing;
  readonly secrets: RequestSecrets;
  readonly continuations: Continuations;
  readonly intake: Intake;
}

/** Why an answer's calls were refused, for the client and for the model. */
interface Withheld {
  readonly block: Block;
  readonly refusals: readonly RefusedCall[];
}

/** The pipeline: ask the model, judge its calls, and then release them, ask again, or say why not. */
export class Exchange {
  readonly #context: AnswerContext;
  /** Absent on a route whose answers hold no calls. */
  readonly #hiddenTurns: HiddenTurns | undefined;
  #review: Review | undefined;

  constructor(
    private readonly parts: ProxyContext,
    private readonly admitted: Admitted,
  ) {
    this.#context = { request: admitted.intake.asked, continuations: admitted.continuations };
    this.#hiddenTurns = admitted.route.api.stream && admitted.intake.hiddenTurns;
  }

  async run(): Promise<void> {
    const { tracing, intake } = this.admitted;
    let { body } = intake;
    let attempt = this.#attempt();
    let answer = await this.#ask(attempt, body);
    if (!answer) return this.#passOnError(attempt);

    while (answer.calls.length > 0) {
      const withheld = await this.#judge(attempt, answer);
      if (!withheld) return;
      if (withheld.block.isFinal || tracing.attempts === MOST_ATTEMPTS) return this.#refuse(attempt, answer, withheld);

      tracing.did('REASK');
      const followUp = this.#hiddenTurns!.followUp(
        parsed(body),
        answer,
        withheld.refusals,
        attempt.relay !== undefined,
      );
      body = Buffer.from(stringifyJson(followUp));
      const next = this.#attempt(attempt.relay);
      const nextAnswer: Answer | undefined = await this.#ask(next, body).catch((error: unknown) => {
        if (next.relay || this.admitted.client.interruption || !(error instanceof Refused)) throw error;
        return undefined;
      });
      // If the model cannot be asked again, the refusal stands.
      if (!nextAnswer) return this.#refuse(attempt, answer, withheld);
      [attempt, answer] = [next, nextAnswer];
    }
    this.#release(attempt, answer, [], false);
  }

  #attempt(previous?: Relay): Attempt {
    const { route, client, intake } = this.admitted;
    const newRelay = (): Relay => this.#hiddenTurns!.carriedBy(previous?.next() ?? route.api.stream!(this.#context));
    return new Attempt(client, intake.asked.streams ? newRelay : undefined);
  }

  /** Resolves with nothing if the provider gave an error status. */
  async #ask(attempt: Attempt, body: Buffer): Promise<Answer | undefined> {
    const { route, envelope, client, tracing, intake } = this.admitted;
    const { meter } = tracing;
    const { maxOutputTokens, serviceTier } = intake.asked;
    const refusal = await meter?.reserve({ inputBytes: bytesAsText(body), maxOutputTokens, serviceTier });
    if (refusal) throw new Refused(refusal);

    const { flight } = attempt;
    let unreached: string | undefined;
    try {
      client.throwIfInterrupted();
      client.onInterrupt = (reason) => flight.abort(reason);
      tracing.attempts++;
      this.parts.send(envelope, envelope.method === 'GET' ? undefined : body, flight);
      await flight.landed;
      if (attempt.isError) return undefined;
      const answer = attempt.answer(route.api, this.#context);
      meter?.end('whole');
      return answer;
    } catch (error) {
      if (error instanceof ProviderFailure && attempt.status === 0) unreached = error.message;
      throw error;
    } finally {
      const { model, usage, service_tier } = attempt.report();
      if (service_tier) meter?.report({ service_tier });
      meter?.report(usage);
      meter?.streamed(attempt.events);
      if (attempt.isError || !flight.tookOff) meter?.end('unbilled');
      if (model) tracing.routedModel = model === tracing.model ? tracing.model : labelOf(model);
      if (unreached ?? attempt.status) this.parts.onReach(`provider ${route.upstream.name}`, unreached);
    }
  }

  /** Releases the answer, and resolves with nothing, if each of its calls is allowed. */
  async #judge(attempt: Attempt, answer: Answer): Promise<Withheld | undefined> {
    const { route, client, tracing, intake } = this.admitted;
    const { api } = route;
    const { calls } = answer;
    const objection = this.parts.filters.any
      ? await askFilters(
          {
            api,
            request: parsed(intake.body),
            conversation: this.#conversation(),
            bytes: bytesAsText(intake.body),
            tracing,
          },
          calls,
          this.parts,
        )
      : undefined;
    this.#review ??= new Review(this.parts, tracing, client, this.admitted.secrets, () => this.#conversation());
    const verdicts = await this.#review.verdictsOn(calls, objection);

    const isAllowed = !client.interruption && verdicts.every(({ ruling }) => ruling.decision === 'allow');
    tracing.count(isAllowed ? 'allowed' : 'refused', calls.length);
    client.throwIfInterrupted();
    if (objection?.effect === 'failed') throw new Refused(refusalBy(objection));
    if (!isAllowed) {
      const block = blockOf(verdicts);
      const isFinal = block.isFinal || objection?.effect === 'block';
      return { block: { ...block, isFinal }, refusals: verdicts.map(refusedCallOf) };
    }

    const ids = verdicts.map(({ call }) => call.id);
    const renamed = calls.filter(({ id, keepsId }, place) => !keepsId && id !== ids[place]);
    if (renamed.some(({ id }) => id !== undefined)) tracing.did('HIJACK');
    this.#release(attempt, answer, ids, renamed.length > 0);
    return undefined;
  }

  /** As the client sent it. Refused calls that were put back for the model must not count as made. */
  #conversation(): readonly ConversationItem[] {
    const { route, intake, tracing } = this.admitted;
    const read = (): ConversationItem[] => route.api.conversation(this.#hiddenTurns!.clientsRequest);
    return this.parts.conversations.of(tracing, intake.body.length, read);
  }

  #release(attempt: Attempt, answer: Answer, ids: readonly string[], isRenamed: boolean): void {
    this.#hiddenTurns?.released(answer, ids);
    const rest = attempt.relay || isRenamed ? answer.release(ids) : attempt.body;
    this.#reply(attempt, attempt.relay ? rest : (this.#hiddenTurns?.carriedIn(rest) ?? rest));
  }

  #refuse(attempt: Attempt, answer: Answer, { block, refusals }: Withheld): void {
    const { client, tracing } = this.admitted;
    tracing.did('KILL', { code: block.code });
    this.#hiddenTurns?.refused(answer, refusals);
    client.noteRefusal(block.rule, block.notice);
    this.#reply(attempt, answer.refuse(block.notice, refusals));
  }

  #passOnError(attempt: Attempt): void {
    const { tracing, heldKey } = this.admitted;
    tracing.did('OBSERVED', { code: 'upstream_error', status: attempt.status });
    this.#reply(attempt, withoutKey(attempt.body, heldKey));
  }

  #reply({ relay, status, headers }: Attempt, rest: string | Buffer): void {
    const { client, tracing } = this.admitted;
    if (relay) return client.endStream(rest.toString());
    if (tracing.attempts > 1) headers['x-intutic-upstream-attempts'] = String(tracing.attempts);
    client.reply(status, headers, rest);
  }
}

/** For a body that is known to be JSON. Most requests are parsed only once, on their way in. */
const parsed = (body: Buffer): Json => parseObject(body.toString())!;
