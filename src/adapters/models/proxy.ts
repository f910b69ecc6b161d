import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Caller } from '../../core/call.js';
import { refusalText } from '../../core/gatekeeper.js';
import { Governor } from '../../core/governor.js';
import { haltOn } from '../../core/holds/controls.js';
import { halted } from '../../core/holds/settlements.js';
import type { Refusal } from '../../core/keys/refusal.js';
import { Vault } from '../../core/secrets/vault.js';
import type { SessionLog } from '../../core/sessions/session-log.js';
import { SessionLogs } from '../../core/sessions/session-logs.js';
import type { Trace } from '../../journal/proxy-events.js';
import { JournalLostError } from '../../journal/loss.js';
import { isFromPage } from '../../core/keys/admission.js';
import type { ConversationItem } from './api.js';
import { CallIds } from './call-ids.js';
import { Client, CLIENT_LEFT } from './client.js';
import type { ProxyContext, ProxyOptions } from './context.js';
import { ContinuationCache } from './continuation-cache.js';
import { Exchange } from './exchange.js';
import { ProviderFailure, Refused } from './failures.js';
import { apiKeyIn, envelopeOf, labelOf, withoutKey } from './headers.js';
import { outcomesIn } from './histories.js';
import { type Intake, intake } from './intake.js';
import { OpenConversations } from './open-conversations.js';
import { OwnFiles } from './passthrough/owners.js';
import { Passthrough } from './passthrough/passthrough.js';
import { injectionsIn } from './prompt.js';
import { providerClient } from './provider.js';
import { type Route, routeOf } from './routes.js';
import { RequestSecrets } from './secrets/request-secrets.js';
import { TraceWriter } from './trace-writer.js';
import { Tracing } from './tracing.js';
import { refusalOfForeignKey } from './upstreams.js';
import { UsageOption } from './usage-option.js';

const unavailable = (message: string): Refusal => ({
  status: 503,
  code: 'GOVERNANCE_UNAVAILABLE',
  message,
  headers: { 'retry-after': '1' },
});

const NO_RULES_YET = unavailable('The proxy has not loaded its rules yet.');
const STOPPING = unavailable('The proxy is shutting down.');
const broken = (error: unknown): ReturnType<typeof unavailable> =>
  unavailable(
    error instanceof JournalLostError ? error.message : 'The proxy could not govern this request. Its log says why.',
  );

const NO_BODY: Intake = { asked: { model: '', streams: false }, body: Buffer.alloc(0), news: [] };

/** Serves the requests of agents to their models, and leaves a trace of each. */
export class ModelProxy {
  readonly callIds = new CallIds();
  readonly #parts: ProxyContext;
  readonly #traces: TraceWriter;
  readonly #usageOption: UsageOption;
  readonly #passthrough: Passthrough;
  readonly #open = new Map<Client, Promise<void>>();
  #isStopping = false;

  constructor(options: ProxyOptions) {
    this.#traces = new TraceWriter(options.journal);
    this.#parts = {
      ...options,
      send: providerClient(options.idleMs),
      callIds: this.callIds,
      conversations: new OpenConversations(),
      governor: new Governor(() => options.gate()!),
      sessions: new SessionLogs(options.journal, options.follower),
      vault: new Vault({ key: options.hashKey, mark: 'p', handling: options.secretHandling }),
      continuations: new ContinuationCache(),
    };
    this.#usageOption = new UsageOption(this.#parts.send);
    this.#passthrough = new Passthrough(this.#parts);
  }

  get openRequests(): number {
    return this.#open.size;
  }

  serve(request: IncomingMessage, response: ServerResponse): void {
    const route = routeOf(request, this.#parts.upstreams);
    if ('refusal' in route) return new Client(request, response, route.errors).fail(route.refusal);
    const client = new Client(request, response, route.api.errors);
    if (this.#isStopping) return client.fail(STOPPING);
    const served = this.#serve(request, route, client)
      .catch(this.#parts.onError)
      .then(() => void this.#open.delete(client));
    this.#open.set(client, served);
  }

  /** Takes no more requests, cuts short those that are still open after `ms`, and resolves once all have their traces. */
  async drain(ms: number): Promise<void> {
    this.#isStopping = true;
    const timer = setTimeout(() => this.#open.forEach((_, client) => client.interrupt(STOPPING)), ms);
    await Promise.all(this.#open.values());
    clearTimeout(timer);
    await this.#traces.flush();
  }

  async #serve(request: IncomingMessage, route: Route, client: Client): Promise<void> {
    const parts = this.#parts;
    const { headers } = request;
    const { passthrough: kind, upstream } = route;
    const ticket = kind?.isResumable && this.#passthrough.tickets.open(route);
    // An upload goes on as whoever started it.
    const secret = ticket ? ticket.ownKey : apiKeyIn(headers, route.query);
    const admission = await parts.access.admit({
      provider: upstream.name,
      secret,
      keyName: ticket?.keyName,
      workspace: headers['x-workspace-id']?.toString(),
      isFromPage: isFromPage(headers),
    });
    const { payer } = admission;
    const tracing = new Tracing(route.api.name, payer, headers);
    if (!route.isFree) client.headers['x-intutic-trace-id'] = tracing.id;

    const heldKey = admission.refusal ? undefined : admission.providerKey;
    let news: readonly ConversationItem[] = [];
    try {
      const refusal = admission.refusal ?? refusalOfForeignKey(upstream, secret);
      if (refusal) throw new Refused(refusal);
      if (!parts.gate()) throw new Refused(NO_RULES_YET);
      const halt = request.method === 'GET' && !kind ? undefined : haltOn(parts.approvals.controls, tracing.caller);
      if (halt) throw new Refused({ status: 403, code: 'HALTED', message: refusalText(halted(halt)) });
      const secrets = new RequestSecrets(parts.vault, tracing, secret ?? '', parts.gate()!.toolArguments);
      const own = heldKey && parts.ownership ? new OwnFiles(parts.ownership, parts, upstream.name, payer) : undefined;
      if (kind)
        return await this.#passthrough.serve({ request, route, heldKey, client, tracing, secrets, kind, own, ticket });

      const scope = { tracing, secrets, continuations: parts.continuations.of(payer, secret) };
      const taken = request.method === 'GET' ? NO_BODY : await intake(await client.body(), route, scope, parts);
      own?.refuseOthers(taken.body);
      news = taken.news;
      client.restorer = taken.restorer;
      const model = taken.asked.model || (route.deployment ?? '');
      tracing.model ||= labelOf(model) ?? '';
      const { url } = upstream;
      if (!route.isFree) tracing.meter = parts.meter({ traceId: tracing.id, payer, api: route.api.name, model, url });
      if (tracing.sessionId) this.#recordResults(tracing.caller, news);

      const envelope = envelopeOf(request, route, heldKey);
      const context = taken.asked.additions ? { ...parts, send: this.#usageOption.sendFor(tracing.model) } : parts;
      await new Exchange(context, { route, envelope, heldKey, client, ...scope, intake: taken }).run();
    } catch (error) {
      this.#fail(error, client, tracing, heldKey);
    } finally {
      parts.conversations.close(tracing);
      // Advice changes nothing, so the client does not wait for it.
      for (const finding of injectionsIn(news)) tracing.found(finding);
      if (!route.isFree) this.#traces.write(tracing.finish());
    }
  }

  #recordResults(caller: Caller, news: readonly ConversationItem[]): void {
    const results = news.filter((item) => item.kind === 'result');
    if (results.length === 0) return;
    const record = (log: SessionLog): Promise<unknown> => {
      for (const outcome of outcomesIn(results, log.state, Date.now())) log.record(outcome);
      return log.committed();
    };
    // The session's next call waits for this. If it fails, the journal is down, and says so itself.
    this.#parts.sessions.exclusively(caller, record).catch(() => undefined);
  }

  #fail(error: unknown, client: Client, tracing: Tracing, heldKey: string | undefined): void {
    if (!(error instanceof Refused)) this.#parts.onError(error);
    const refusal = error instanceof Refused ? error.refusal : broken(error);
    const isProviders = error instanceof ProviderFailure;
    const action: Trace['enforcementAction'] = isProviders ? 'OBSERVED' : refusal === CLIENT_LEFT ? 'BYPASS' : 'KILL';
    tracing.did(action, refusal);
    client.fail(refusal, isProviders && error.frame ? withoutKey(error.frame, heldKey) : undefined);
  }
}
