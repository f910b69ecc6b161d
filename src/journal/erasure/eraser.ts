import { randomBytes } from 'node:crypto';
import { stringifyJson } from '../../util/json.js';
import { NO_SESSION } from '../events.js';
import type { Erasure } from '../retention-events.js';
import { ERASED, IDS, isFixed, mapText, stripped } from './fields.js';
import { remainsOfState } from './states.js';

export interface Selection {
  readonly selector: Erasure['selector'];
  readonly value: string;
}

/** The names that something in force goes by. Erasing one would lift a halt or a budget, or change a key. */
export interface InForce {
  readonly halted: ReadonlySet<string>;
  readonly keyHashes: ReadonlySet<string>;
  readonly budgeted: ReadonlySet<string>;
}

/** Any event, and a finding too. */
interface Erasable {
  readonly event: string;
  readonly session_id?: string | null;
  readonly source?: string;
  readonly user?: string;
  readonly member?: string | null;
  readonly name?: string;
  readonly hold_id?: string;
  readonly key_hash?: string;
  readonly decision?: string;
  readonly input?: unknown;
}

const SPENDING = ['budget_set', 'reservation', 'trace'];
/** Only TrueForge's sessions have these. */
const OF_TRUEFORGE = ['intent', 'delivery', 'claim', 'client_turn', 'thread', 'usage', 'alert', 'watcher', 'gateway'];

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

/** Text that looks the same may be composed in two ways. */
export const spellingsOf = (text: string): string[] => [
  ...new Set([text, text.normalize('NFC'), text.normalize('NFD')]),
];

function patternOf({ selector, value }: Selection, spell = (text: string): string => text): RegExp {
  const any = spellingsOf(value).map(spell).map(escaped).join('|');
  if (selector === 'session') return /(?!)/g;
  // A name counts only where it is whole: "ann" is not in "anna" or "ann@example.com".
  return new RegExp(selector === 'text' ? any : `(?<![\\p{L}\\p{N}][.@_-]?)(?:${any})(?![.@_-]?[\\p{L}\\p{N}])`, 'giu');
}

/** Knows what one `erase` does to each event. Show it every event that may concern it with `learn`, and only then ask. */
export class Eraser {
  /** Where the text has to stay, in words. */
  readonly left = new Set<string>();
  readonly sessions = new Set<string>();
  readonly holds = new Set<string>();
  readonly #trueforgeSessions = new Set<string>();
  readonly #pattern: RegExp;
  readonly #inJson: RegExp;
  /** Takes the text's place in names and ids, so that those which matched still do, and those which differed too. */
  readonly #standIn = `[ERASED-${randomBytes(4).toString('hex')}]`;

  constructor(
    readonly selection: Selection,
    private readonly inForce: InForce,
  ) {
    this.#pattern = patternOf(selection);
    this.#inJson = patternOf(selection, (text) => JSON.stringify(text).slice(1, -1));
    if (selection.selector === 'session') this.sessions.add(selection.value);
  }

  readonly isIn = (text: string): boolean => text.search(this.#pattern) >= 0;

  readonly isInJson = (json: string): boolean => json.search(this.#inJson) >= 0;

  readonly redact = (text: string): string =>
    // What an earlier erasure left is not erased again.
    text.replace(/\[ERASED(-[\da-f]{8})?]|[^]+?(?=\[ERASED|$)/g, (part, standIn?: string) =>
      standIn || part === ERASED ? part : part.replace(this.#pattern, this.#standIn),
    );

  learn(event: Erasable): void {
    const session = event.session_id ?? NO_SESSION;
    if (OF_TRUEFORGE.includes(event.source ?? event.event)) this.#trueforgeSessions.add(session);
    if (this.#isOwnedByUser(event) && session !== NO_SESSION) this.sessions.add(session);
    if (event.event === 'verdict' && event.hold_id !== undefined && this.selects(event)) this.holds.add(event.hold_id);
  }

  /** Whether it loses all its arguments and details, and not only the text. */
  selects(event: Erasable): boolean {
    const { selector, value } = this.selection;
    const { session_id: session, user, member, hold_id: hold = '' } = event;
    if (session === undefined && !['trace', 'reservation'].includes(event.event)) return false;
    if (selector === 'session') return session === value;
    if ((event.event === 'hold_decision' || event.event === 'hold_approval') && this.holds.has(hold)) return true;
    if (selector === 'text') return this.#isInArguments(event) || this.#redacted(event) !== event;
    // Two members may give their sessions one id.
    const isNobodys = [user, member].every((name) => name == null || name === ERASED);
    return this.#isOwnedByUser(event) || (isNobodys && this.sessions.has(session ?? ''));
  }

  /** What remains of an event. It is the event itself if it has nothing to lose. */
  erase<Event extends Erasable>(event: Event, isSelected = this.selects(event)): Event {
    const isBudgeted = (text: string, field: string): boolean => this.#isBudgeted(event, text, field);
    const remains = this.#redacted(isSelected ? stripped(event, isBudgeted) : event);
    return remains === event ? event : { ...remains, erased: true };
  }

  /** What remains of a view's or a session's state. A TrueForge session's `keepsIds`, as its entries do. */
  eraseInState(state: unknown, keepsIds = false): unknown {
    const { selector, value } = this.selection;
    return remainsOfState(state, {
      keepsIds,
      session: selector === 'session' ? value : undefined,
      redact: (text) =>
        [...this.inForce.budgeted].some((name) => this.isIn(name) && text.includes(name)) ? text : this.redact(text),
      eraseEvent: (event) => {
        this.learn(event as Erasable);
        return this.erase(event as Erasable);
      },
    });
  }

  #isOwnedByUser({ user, member }: Erasable): boolean {
    const { selector, value } = this.selection;
    const wanted = value.normalize().toLowerCase();
    return selector === 'user' && [user, member].some((name) => name?.normalize().toLowerCase() === wanted);
  }

  #isInArguments({ input }: Erasable): boolean {
    return input !== undefined && input !== ERASED && this.isInJson(stringifyJson(input));
  }

  #isBudgeted({ event }: Erasable, text: string, field: string): boolean {
    return SPENDING.includes(event) && (field === 'member' || field === 'key') && this.inForce.budgeted.has(text);
  }

  #redacted<Event extends Erasable>(event: Event): Event {
    return mapText(event, (text, field) => {
      if (field === 'input_hash' || (isFixed(field) && field !== 'workspace') || !this.isIn(text)) return text;
      // These ids are random, and a match in one is by chance unless it is the whole.
      const isRandom = IDS.has(field) && this.#trueforgeSessions.has(event.session_id ?? '');
      if (isRandom && text.length > this.selection.value.length) return text;
      const reason = isRandom ? 'an id from TrueForge, which must stay' : this.#whyItStays(event, text, field);
      if (reason) this.left.add(reason);
      return reason ? text : this.redact(text);
    });
  }

  #whyItStays(event: Erasable, text: string, field: string): string | undefined {
    const isHalt = event.event === 'halt' || event.event === 'unhalt';
    if (isHalt && (field === 'session_id' || field === 'agent') && this.inForce.halted.has(text))
      return 'a halt that is in force: lift it, and erase again';
    if (this.inForce.keyHashes.has(event.key_hash ?? '') && (field !== 'name' || text === event.name))
      return 'a key that is in force: revoke it, and erase again';
    if (this.#isBudgeted(event, text, field))
      return 'a budget that is set, and its spending: remove it, and erase again';
    if (field === 'workspace') return "a workspace's name, which must stay";
    if (event.event === 'provider_file' && (field === 'id' || field === 'upstream'))
      return "the id of a provider's file, which keeps other members from it";
    if (event.event === 'price_set' && field === 'model')
      return 'the name of a model that has a price, which must stay';
    if ((field === 'tool' || field === 'server') && event.decision !== 'deny')
      return 'the name of a tool that has run, which rules about order need';
    return undefined;
  }
}
