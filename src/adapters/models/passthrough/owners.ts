import type { Fold } from '../../../journal/fold.js';
import type { Follower } from '../../../journal/follower.js';
import type { Journal } from '../../../journal/journal.js';
import type { Payer } from '../../../journal/proxy-events.js';
import { Refused } from '../failures.js';
import { type Json, objectOf } from '../json.js';

const MOST_KEPT = 200_000;

export interface Ownership {
  /** By upstream and id, oldest first. */
  readonly owners: Record<string, string>;
  count: number;
}

const ownerOf = ({ workspace, member, key }: Payer): string => JSON.stringify([workspace, member ?? key]);

export const ownershipFold: Fold<Ownership> = {
  name: 'ownership/1',
  events: ['provider_file'],
  initial: () => ({ owners: {}, count: 0 }),
  evolve(state, { event }) {
    if (event.event !== 'provider_file') return;
    const { owners } = state;
    const key = `${event.upstream} ${event.id}`;
    if (key in owners && delete owners[key]) state.count--;
    if (event.deleted) return;
    owners[key] = ownerOf(event);
    if (++state.count <= MOST_KEPT) return;
    for (const old of Object.keys(owners).slice(0, MOST_KEPT / 100)) if (delete owners[old]) state.count--;
  },
};

/** The ids of OpenAI, Azure and Anthropic, and Gemini's names within a longer one or a URL. */
const ID = /\b(?:(?:file|assistant|vs|video)[-_]|(?:files|fileSearchStores|operations)\/)[\w-]{1,200}/g;
/** A field that refers to something stored, with its text or its list. */
const REFERENCE = /"(?:\w{0,20}(?:file|vector_store|video)[\w[\]]{0,30}|id|uri)"\s*:\s*(?:"[^"]*"|\[[^\]]*)/gi;
const ESCAPED_LETTER = /(?:\\u00|%)(2[dfDF]|3\d|[46][1-9a-fA-F]|[57][\daA]|5[fF])|\\\//g;

/** What an answer says was made: the object itself, the file of an upload, and the videos of a Gemini operation. */
function idsMadeBy(answer: Json): string[] {
  const file = objectOf(answer.file);
  const uris = JSON.stringify(answer.response ?? '').match(/"uri":"[^"]*"/g) ?? [];
  const names = [answer.name, file.name, ...uris].flatMap((name) => (typeof name === 'string' && name.match(ID)) || []);
  return [...[answer.id, file.id].filter((id): id is string => typeof id === 'string' && id.length <= 256), ...names];
}

const notFound = (id: string): Refused =>
  new Refused({
    status: 404,
    code: 'not_found_error',
    message: `No ${id.slice(0, 256)} was made through the proxy by this key's member.`,
  });

/** What one member keeps at one upstream. All virtual keys share the provider's account, and only this parts them. */
export class OwnFiles {
  readonly #owner: string;

  constructor(
    private readonly state: Ownership,
    private readonly store: { journal: Pick<Journal, 'append'>; follower: Pick<Follower, 'catchUp'> },
    private readonly upstream: string,
    private readonly payer: Payer,
  ) {
    this.#owner = ownerOf(payer);
  }

  has(id: unknown): boolean {
    return typeof id === 'string' && this.state.owners[`${this.upstream} ${id}`] === this.#owner;
  }

  /** Another process may have stored something a moment ago. */
  async refresh(): Promise<void> {
    await this.store.follower.catchUp();
  }

  async require(id: string): Promise<void> {
    await this.refresh();
    if (!this.has(id)) throw notFound(id);
  }

  /** Throws if a JSON request would have the provider read another member's file. One of nobody's may be used. */
  refuseOthers(request: Buffer | string): void {
    if (this.state.count === 0) return;
    const text = request
      .toString()
      .replace(ESCAPED_LETTER, (_, hex?: string) => (hex ? String.fromCharCode(parseInt(hex, 16)) : '/'));
    for (const [reference] of text.matchAll(REFERENCE)) {
      for (const [id] of reference.matchAll(ID)) {
        if (`${this.upstream} ${id}` in this.state.owners && !this.has(id)) throw notFound(id);
      }
    }
  }

  async claim(answer: Json): Promise<void> {
    await this.#record(idsMadeBy(answer).filter((id) => !this.has(id)));
  }

  async forget(id: string): Promise<void> {
    await this.#record([id], true);
  }

  async #record(ids: readonly string[], deleted?: true): Promise<void> {
    if (ids.length === 0) return;
    const { upstream, payer } = this;
    const at = new Date().toISOString();
    await this.store.journal.append(ids.map((id) => ({ event: 'provider_file', at, upstream, id, ...payer, deleted })));
    await this.refresh();
  }
}
