import { Collector, type Found } from '../found.js';
import { type Dialect, dialectsOf } from './dialects.js';
import { byFunctions, byKeywords, isPlainQuery, isWellFormed } from './keywords.js';
import { type RawStatement, splitStatements } from './split.js';
import {
  type Classification,
  combined,
  mayChangeData,
  OPAQUE,
  READ,
  type SqlSource,
  type Statement,
} from './statement.js';
import { bySyntaxTree } from './syntax-tree.js';

/** A syntax tree is some fifty times the size of its text, so the rest of a long script is read by its keywords. */
const MAX_PARSED_CHARACTERS = 8192;
/** In all the dialects that are tried. */
const MAX_STATEMENTS = 6000;

const UNREADABLE = 'its SQL cannot be read';

class SqlReader {
  readonly found = new Collector<Statement>('SQL statements');
  /** What the parser made of each statement's code. */
  readonly #trees = new Map<string, Classification | undefined>();
  #parsed = 0;
  #statements = 0;

  /** A text that dialects split differently does whatever any of them would do. */
  read(text: string, speaker: string): void {
    const dialects = dialectsOf(speaker, text);
    let isRead = false;
    for (const dialect of dialects) {
      const { statements, whole } = this.#readAs(text, dialect, dialects.length > 1);
      for (const statement of statements) {
        if (!mayChangeData(statement) && (isRead || (!whole && dialects.length > 1))) continue;
        this.found.add(statement, `${statement.kinds.join()} ${statement.text}`);
        if (statement.opaque) this.found.doubt('its SQL runs code that is not in the call');
      }
      isRead ||= whole;
    }
    if (!isRead || text.includes('\0')) this.found.doubt(UNREADABLE);
  }

  /** A server stops at the first statement that it cannot read. A client, whose dialect is known, may go on. */
  #readAs(text: string, dialect: Dialect, stopsAtError: boolean): { statements: Statement[]; whole: boolean } {
    const statements: Statement[] = [];
    let whole = true;
    for (const raw of splitStatements(text, dialect)) {
      if (++this.#statements > MAX_STATEMENTS) {
        this.found.doubt('it has too many SQL statements');
        return { statements: [...statements, { text: raw.text, ...OPAQUE }], whole: false };
      }
      const isSound = !raw.unclosed && isWellFormed(raw.code);
      if (!isSound && stopsAtError) return { statements, whole: false };
      const meaning = this.#classify(raw, dialect);
      // A verb that is not known here may well be known to the server.
      if (!meaning) this.found.doubt(UNREADABLE);
      else statements.push({ text: raw.text, ...combined([meaning, ...byFunctions(raw.code)]) });
      whole &&= isSound;
    }
    return { statements, whole };
  }

  #classify({ text, code }: RawStatement, { name }: Dialect): Classification | undefined {
    if (isPlainQuery(code)) return READ;
    if (name === 'postgres' && !this.#trees.has(code) && (this.#parsed += text.length) <= MAX_PARSED_CHARACTERS)
      this.#trees.set(code, bySyntaxTree(text));
    // PostgreSQL takes `SET PASSWORD = …` for a mere setting, and `SELECT 1 DELETE FROM t` for a column named delete.
    const differs = code.startsWith('set ') || (name === 'sqlserver' && code.startsWith('select '));
    return (differs ? undefined : this.#trees.get(code)) ?? byKeywords(code, name !== 'sqlserver');
  }
}

/** `unknown` says why there may be more sources, if there may. */
export function readSql(sources: readonly SqlSource[], unknown?: string): Found<Statement> {
  if (sources.length === 0) return { items: [], unknown };
  const reader = new SqlReader();
  reader.found.doubt(unknown);
  for (const { text, speaker, unknown } of sources) {
    reader.found.doubt(unknown);
    if (text !== undefined) reader.read(text, speaker);
  }
  return reader.found;
}
