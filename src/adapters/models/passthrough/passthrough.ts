import { Agent } from 'undici';
import { stringifyJson } from '../../../util/json.js';
import type { ProxyOptions } from '../context.js';
import { badRequest, parseAnswer, Refused } from '../failures.js';
import { apiKeyIn, type Headers, labelOf, withoutKey } from '../headers.js';
import { type Json, parseObject } from '../json.js';
import type { RequestSecrets } from '../secrets/request-secrets.js';
import { whole, wholeIfSmall } from './bodies.js';
import { Form } from './form.js';
import { ownPage } from './listing.js';
import { Masker } from './masker.js';
import { sizeOf, UsageReader } from './metering.js';
import type { OwnFiles } from './owners.js';
import { headersWith, maskedName, partOf, requireStart, ticketFor } from './resumable.js';
import type { PassthroughRoute } from './routes.js';
import { type Admitted, headersOf, type Outgoing, type ProviderAnswer, Transfer } from './transfer.js';
import { type Ticket, UploadTickets } from './upload-tickets.js';

/** A form that has a price is read whole, as its model may be named after its file. */
const MAX_PRICED_BYTES = 64 * 2 ** 20;
/** A longer upload streams. */
const BUFFERED_BYTES = 8 * 2 ** 20;
/** Google takes such a parameter in place of the request's method. */
const OVERRIDE = /^[$_](?!alt$)|http.?method/i;
/** The console may share this origin, so a page that somebody uploaded must not run in it. */
const INERT = { 'content-security-policy': 'sandbox', 'x-content-type-options': 'nosniff' };

export interface PassthroughRequest extends Admitted {
  readonly secrets: RequestSecrets;
  readonly kind: PassthroughRoute;
  /** Absent where callers are not kept apart. */
  readonly own: OwnFiles | undefined;
  readonly ticket: Ticket | undefined;
}

interface Read extends Outgoing {
  readonly fields: Json;
  readonly fileBytes?: number;
}

async function readBody({ request, client, kind }: PassthroughRequest, masker: Masker): Promise<Read> {
  const type = request.headers['content-type'] ?? '';
  if (!kind.isResumable && /^multipart\/form-data/i.test(type)) {
    const form = new Form(masker);
    const masked = form.masked(type, client.chunks());
    const chunks = kind.isPart ? masker.unchanged(masked) : masked;
    const body = await (kind.api === 'files' ? wholeIfSmall(chunks, BUFFERED_BYTES) : whole(chunks, MAX_PRICED_BYTES));
    return { body, headers: { 'content-type': form.contentType }, fields: form.fields, fileBytes: form.fileBytes };
  }
  const bytes = await client.body();
  const fields = bytes.length === 0 ? {} : parseObject(bytes.toString());
  if (!fields) throw badRequest('The body must be a JSON object or a multipart form.');
  const body = masker.json(fields) ? Buffer.from(stringifyJson(fields)) : bytes;
  return { body, headers: maskedName(request, masker), fields };
}

/** Serves the routes that carry no calls: mask, reserve, send, and hand the answer on. */
export class Passthrough {
  readonly tickets: UploadTickets;
  readonly #agent: Agent;

  constructor(private readonly options: ProxyOptions) {
    this.tickets = new UploadTickets(options.hashKey);
    this.#agent = new Agent({ headersTimeout: options.idleMs, bodyTimeout: options.idleMs });
  }

  async serve(asked: PassthroughRequest): Promise<void> {
    const { request, route, tracing, kind, own, ticket } = asked;
    if ([...new URLSearchParams(route.query).keys()].some((name) => OVERRIDE.test(name)))
      throw badRequest('The URL has a system parameter, which the proxy does not pass on.');
    if (route.objectId) await own?.require(route.objectId);
    const transfer = new Transfer(asked, this.#agent, this.options.onReach);
    if (own && kind.pageSize) return this.#list(asked, transfer, own, kind.pageSize);
    if (request.method !== 'POST') return this.#answer(asked, transfer, await transfer.send({}));

    const masker = new Masker(asked.secrets, tracing);
    if (ticket) return this.#answer(asked, transfer, await transfer.send(await partOf(transfer, ticket, masker)));
    if (kind.isResumable) requireStart(request);
    const read = await readBody(asked, masker);
    own?.refuseOthers(stringifyJson(read.fields));
    await this.#reserve(asked, read);
    const answer = await transfer.send(read);
    if (!kind.isResumable || answer.statusCode >= 400) return this.#answer(asked, transfer, answer);

    const body = await transfer.read(answer);
    const keyName = tracing.payer.key;
    const ownKey = keyName ? undefined : apiKeyIn(request.headers, route.query);
    const next = { ...ticketFor(request, read.body as Buffer, answer), keyName, ownKey };
    const headers = { ...headersOf(answer), ...headersWith(this.tickets.seal(next, route), request) };
    asked.client.reply(answer.statusCode, headers, body);
  }

  async #reserve({ route, client, tracing, kind: { api } }: PassthroughRequest, read: Read): Promise<void> {
    const model = api === 'files' ? '' : route.api.read(read.fields, route.path).model || (route.deployment ?? '');
    tracing.model = labelOf(model) ?? '';
    tracing.meter = this.options.meter({
      traceId: tracing.id,
      payer: tracing.payer,
      api,
      model,
      url: route.upstream.url,
    });
    client.throwIfInterrupted();
    const refusal = await tracing.meter.reserve(sizeOf(api, read.fields, read.fileBytes ?? 0));
    if (refusal) throw new Refused(refusal);
  }

  async #list(asked: PassthroughRequest, transfer: Transfer, own: OwnFiles, pageSize: number): Promise<void> {
    const { route, client } = asked;
    await own.refresh();
    const listing = { dialect: route.upstream.api, query: route.query, pageSize, isOwn: (id: unknown) => own.has(id) };
    const page = await ownPage(listing, async (query) => {
      const answer = await transfer.send({ query });
      if (answer.statusCode < 400) return parseAnswer((await transfer.read(answer)).toString());
      await this.#answer(asked, transfer, answer);
      return undefined;
    });
    if (page) client.reply(200, { 'content-type': 'application/json' }, stringifyJson(page));
  }

  async #answer(asked: PassthroughRequest, transfer: Transfer, answer: ProviderAnswer): Promise<void> {
    const { request, route, client, tracing, heldKey, kind, own } = asked;
    const { statusCode: status } = answer;
    const headers: Headers = { ...headersOf(answer), ...INERT };
    if (status >= 400) {
      tracing.meter?.end('unbilled');
      tracing.did('OBSERVED', { code: 'upstream_error', status });
      return client.reply(status, headers, withoutKey(await transfer.read(answer), heldKey));
    }

    const { objectId, path } = route;
    // The client hears of a new file only once it is theirs on every replica.
    if (own && (kind.creates || request.method === 'DELETE')) {
      const body = await transfer.read(answer);
      if (kind.creates) await own.claim(parseObject(body.toString()) ?? {});
      else if (objectId && path.endsWith(objectId)) await own.forget(objectId);
      client.reply(status, headers, body);
    } else {
      const reader = kind.api === 'files' ? undefined : new UsageReader();
      const chunks = transfer.chunksOf(answer);
      for (const name of ['content-length', 'content-encoding'])
        if (answer.headers[name]) headers[name] = answer.headers[name];
      await client.pipe(status, headers, reader?.through(chunks) ?? chunks);
      tracing.meter?.report(reader?.usage);
    }
    tracing.meter?.end('whole');
  }
}
