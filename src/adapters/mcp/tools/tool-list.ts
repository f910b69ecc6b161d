import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Decider, Origin } from '../calls/decider.js';
import { type Headers, VERSION_HEADER } from '../protocol/headers.js';
import {
  isResponse,
  isStateless,
  type Json,
  type Message,
  messageFrom,
  META,
  metaOf,
  objectOf,
} from '../protocol/messages.js';
import { type Channel, type Failure, NO_ANSWER } from '../upstreams/upstream.js';
import { dropTextChecks } from './output-schema.js';
import type { PinnedTools } from './pinned-tools.js';

const MOST_TOOLS = 5000;
const MOST_PAGES = 200;
const PAGE_MS = 30_000;
const REQUIRED_META = ['protocolVersion', 'clientInfo', 'clientCapabilities'].map((name) => META + name);

/** Why a server's tools could not be listed: its own error, or a failure. */
export type ListingFault = { readonly status: number; readonly error: unknown } | Failure;

function ask(channel: Channel, request: Message, headers: Headers): Promise<{ result: Json } | ListingFault> {
  let timer: NodeJS.Timeout;
  return new Promise<{ result: Json } | ListingFault>((resolve) => {
    let status = 200;
    const transfer = channel.post(request, headers, {
      start: (head) => (status = head.status),
      message: (message) => {
        const { error, result } = message.json;
        if (isResponse(message)) resolve(error === undefined ? { result: objectOf(result) } : { status, error });
      },
      frame: () => undefined,
      end: () => resolve(NO_ANSWER),
      fail: resolve,
    });
    timer = setTimeout(() => {
      transfer.cancel();
      resolve({ problem: `did not list its tools within ${PAGE_MS / 1000} s`, mayHaveRun: false });
    }, PAGE_MS);
  }).finally(() => clearTimeout(timer));
}

export interface ToolListOptions {
  readonly server: string;
  readonly decider: Decider;
  /** Absent if the server's tools are not pinned. */
  readonly pins: PinnedTools | undefined;
  /** For how long a listing is trusted. */
  readonly recheckMs: number;
}

/** One server's tools: what a client is shown, and whether the gateway's own view is fresh enough for a call. */
export class ToolList {
  /** When each tool was last listed, or looked for. */
  readonly #checkedAt = new LRUCache<string, number>({ max: MOST_TOOLS });
  #listing: Promise<unknown> | undefined;

  constructor(private readonly options: ToolListOptions) {}

  /** A page of the list, as this caller may see it. */
  shown(page: Message, origin: Origin): Message {
    const result = objectOf(page.json.result);
    const listed = this.#see(result);
    const tools = listed.filter(({ name }) => !this.options.decider.isAlwaysDenied(origin, String(name)));
    for (const { outputSchema } of tools) dropTextChecks(outputSchema);
    const scope = tools.length < listed.length && 'cacheScope' in result && { cacheScope: 'private' };
    // Always written anew, or a field that is there twice could show a client what was not compared.
    return messageFrom({ ...page.json, result: { ...result, tools, ...scope } });
  }

  forget(): void {
    this.#checkedAt.clear();
  }

  isFresh(tool: string): boolean {
    const { pins, recheckMs } = this.options;
    return !pins || Date.now() - (this.#checkedAt.get(tool) ?? 0) < recheckMs;
  }

  /** Lists the tools ahead of a call, since a client may be going by a list that it has cached. */
  async refresh(tool: string, call: Message, headers: Headers, channel: Channel): Promise<ListingFault | undefined> {
    await this.#listing;
    if (this.isFresh(tool)) return undefined;
    const listing = this.#list(call, headers, channel);
    this.#listing = listing.catch(() => undefined);
    const fault = await listing;
    if (!fault) this.#checkedAt.set(tool, Date.now());
    return fault;
  }

  async #list(call: Message, given: Headers, channel: Channel): Promise<ListingFault | undefined> {
    const headers: Headers = { accept: 'application/json, text/event-stream' };
    if (given[VERSION_HEADER]) headers[VERSION_HEADER] = given[VERSION_HEADER];
    if (isStateless(call)) headers['mcp-method'] = 'tools/list';
    const _meta = isStateless(call)
      ? Object.fromEntries(REQUIRED_META.map((key) => [key, metaOf(call)[key]]))
      : undefined;

    let cursor: unknown;
    for (let page = 0; page < MOST_PAGES; page++) {
      const request = { jsonrpc: '2.0', id: randomUUID(), method: 'tools/list', params: { cursor, _meta } };
      const answer = await ask(channel, messageFrom(request), headers);
      if (!('result' in answer)) return answer;
      this.#see(answer.result);
      if (!(cursor = answer.result.nextCursor)) return undefined;
    }
    return { problem: `lists its tools on over ${MOST_PAGES} pages`, mayHaveRun: false };
  }

  #see({ tools }: Json): Json[] {
    const { pins, server } = this.options;
    const named = (Array.isArray(tools) ? tools : []).map(objectOf).filter(({ name }) => typeof name === 'string');
    if (!pins) return named;
    if (named.length > MOST_TOOLS) throw new Error(`It lists over ${MOST_TOOLS} tools.`);
    // Of two tools with one name, a client might take either.
    return [...new Map(named.map((tool) => [tool.name as string, tool]))].flatMap(([name, tool]) => {
      this.#checkedAt.set(name, Date.now());
      const shown = pins.see(server, tool);
      return shown ? [shown] : [];
    });
  }
}
