import { PLACEHOLDER_START, PLACEHOLDERS } from '../../scanning/secrets/placeholder.js';
import type { Restoration } from './restoration.js';

const { raw } = String;

/** No chat window opens these, and a connection string is of no use without its password. */
const CONNECTION_SCHEME = raw`\b(?:postgres(?:ql)?|mysql|mariadb|mssql|sqlserver|oracle|mongodb|rediss?|amqps?|smtps?|ldaps?|clickhouse|snowflake|nats|kafka)(?:\+\w{1,20})?:`;

/** What Markdown, HTML or a chat window would take for a link, as far as it goes. `rest` is the rest of a word. */
const linksEndingAs = (rest: string): RegExp =>
  new RegExp(
    [
      raw`(?:\]\(|(?<!["'])\]:)\s*(?:<[^>]*)?`,
      raw`\b(?:src|srcset|href|action|poster)\s*=\s*(?:"[^"]*|'[^']*)?`,
      raw`\burl\([^)]*`,
      raw`//(?<!${CONNECTION_SCHEME}//)`,
      raw`\b(?:https?:|mailto:|www\.)`,
      raw`\.[a-z]{2,24}(?::\d{1,5})?[/?#]`,
    ]
      .map((start) => start + rest)
      .join('|'),
    'gi',
  );

const LINKS = linksEndingAs(raw`\S*`);
const LINKS_IN_JSON = linksEndingAs(raw`(?:\\[^\sn]|[^\s"\\])*`);

const LOOKED_AHEAD = 100;
/** What makes the word before it part of a host's name, or of a mail address. */
const HOST_FOLLOWS = /^[\w-]{0,63}\.[a-z]{2}/i;
const ADDRESS_FOLLOWS = /^@[\w-]{1,63}\.[a-z]{2}/i;

/** The start of a placeholder, or a whole one whose word may go on. */
const UNFINISHED = new RegExp(
  `${[...PLACEHOLDER_START].reduceRight((rest, letter) => `${letter}(?:${rest})?`, raw`[\w.@-]{1,${LOOKED_AHEAD}}`)}$`,
);

/** How much of a text's end cannot be restored until more has come. */
export const unfinishedIn = (text: string): number => UNFINISHED.exec(text.slice(-2 * LOOKED_AHEAD))?.[0].length ?? 0;

/**
 * Restores the secrets in one text that a person will be shown, piece by piece. Those in a link stay masked: a
 * window that loads an image would send them to its host with nobody asked.
 */
export class TextRestorer {
  /** The text since the last place that is known to be outside any link. */
  #before = '';

  constructor(
    private readonly restoration: Restoration,
    /** The text is JSON for a program, so a link ends with its string. */
    private readonly isJson = false,
  ) {}

  /** A piece must not end in what `unfinishedIn` counts, unless it is the last. */
  next(piece: string): string {
    let from = 0;
    const restored = piece.replace(PLACEHOLDERS, (placeholder, at: number) => {
      this.#before += piece.slice(from, at);
      from = at;
      const after = piece.slice(at + placeholder.length, at + placeholder.length + LOOKED_AHEAD);
      const isAddress = HOST_FOLLOWS.test(after) || (ADDRESS_FOLLOWS.test(after) && !this.#before.endsWith(':'));
      if (this.#isInLink() || isAddress) return placeholder;
      return this.restoration.secretOf(placeholder)?.value ?? placeholder;
    });
    this.#before += piece.slice(from);
    return restored;
  }

  #isInLink(): boolean {
    let open = '';
    for (const { 0: link, index } of this.#before.matchAll(this.isJson ? LINKS_IN_JSON : LINKS)) {
      if (index + link.length === this.#before.length) open = link;
    }
    this.#before = open;
    return open !== '';
  }
}
