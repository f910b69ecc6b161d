// The files that SQL, or a client's own command, opens. From the manuals of the servers and their clients.
import { PLACEHOLDER, UNKNOWN, type Word } from '../shell/reading.js';
import { dialectsOf } from './dialects.js';
import { splitStatements } from './split.js';
import type { SqlSource } from './statement.js';

export interface SqlFile {
  /** A path or a URL. */
  readonly path: Word;
  readonly folder: string | undefined;
  readonly writes: boolean;
}

export const isRemote = ({ path }: SqlFile): boolean => /^\w+:\/\//.test(path.text);

const raw = String.raw;
/** A string that is the whole value, as its number. Without one, the file is computed. */
const FILE = raw` ?(?:'(\d+)'(?= ?(?:[,)]|$|[a-z(])))?`;
const opening = (...starts: string[]): RegExp => new RegExp(`(?:${starts.join('|')})${FILE}`, 'g');
const call = (names: string): string => raw`\b_?(?:${names}) ?\(`;
/** The direction of a COPY stands after its table or its query, and before a string or a program. */
const copy = (direction: string): string => raw`\b${direction}(?= (?:'\d|program '))(?<=^(?:\\?copy|bulk insert)\b.*)`;

const READS = opening(
  call(raw`pg_read_(?:binary_)?file|pg_ls_dir|lo_import|load_file|load_extension|readfile|fsdir`),
  call(raw`read_(?:csv|json|ndjson|parquet|text|blob|xlsx)\w{0,16}|parquet_scan|sniff_csv`),
  raw`\b(?:infile|openrowset ?\( ?bulk)(?= ')|^(?:attach|import)(?: database)?(?: if not exists)?\b`,
  // DuckDB takes a file for a table, and so does PostgreSQL's `file_fdw`.
  raw`\b(?:from|join)(?= '\d+'(?! ?(?:[):]|for\b)))(?<!distinct from)|[(,] ?filename(?= ')`,
  copy('from'),
);
const WRITES = opening(
  call('writefile|pg_file_(?:write|unlink|rename)'),
  raw`${call('lo_export')}[^,]{0,200},`,
  raw`\binto (?:out|dump)file\b|^vacuum (?:\w+ )?into\b|^export database\b|\bto disk ?=`,
  copy('to'),
);
/** Spares most SQL the reading. */
const HINT = /file|copy|bulk|pg_ls|lo_|load_|fsdir|read_|_scan|sniff|attach|vacuum|port\s|disk|(?:from|join)\s*'/i;

const OPERAND = raw`[ \t]+(?:--?\w+[ \t]+){0,4}('[^'\n]*'|"[^"\n]*"|[^\s;]+)`;
const command = (escapes: string, atStart: string): RegExp =>
  new RegExp(raw`(?:\\(?:${escapes})|(?:^|;)[ \t]{0,99}(?:${atStart}))${OPERAND}`, 'gim');
const CLIENT_READS = command(
  raw`ir?|include(?:_relative)?|lo_import|\.|copy\s[^\n]{1,500}?\sfrom(?![^\n]*\sto\s)`,
  raw`\.(?:read|import|open|load|restore)|source(?=[ \t]+\S*[./])|:r|put(?=[ \t]+'?file:)`,
);
const CLIENT_WRITES = command(
  raw`o|out|w|write|gx?|lo_export[ \t]+\d+|copy\s[^\n]{1,500}?\sto`,
  raw`\.(?:output|once|save|backup|clone|log)|tee|:out`,
);
const STREAM = /^(?:p?std(?:in|out|err)|off|\(.*|\\.*)$/i;

const unquoted = (text: string): string => text.replace(/^(?:[eE]?'|"|\$\w*\$)|(?:['"]|\$\w*\$)$/g, '');
/** Escapes, and strings that follow each other, are spelt in too many ways to be followed. */
const literalOf = (token: string): Word => (/^\$\w|['"\\]/.test(unquoted(token)) ? UNKNOWN : { text: unquoted(token) });

function* byStatements(text: string, speaker: string): Generator<[Word, boolean]> {
  for (const dialect of HINT.test(text) ? dialectsOf(speaker, text) : []) {
    const strings: string[] = [];
    for (const { code } of splitStatements(text, dialect, (token) => ` '${strings.push(token) - 1}' `)) {
      for (const pattern of [READS, WRITES])
        for (const [, at] of code.matchAll(pattern))
          yield [at === undefined ? UNKNOWN : literalOf(strings[Number(at)] ?? PLACEHOLDER), pattern === WRITES];
    }
  }
}

function* byClientCommands(text: string): Generator<[Word, boolean]> {
  for (const pattern of [CLIENT_READS, CLIENT_WRITES]) {
    for (const { 1: operand = '' } of text.matchAll(pattern)) {
      const path = unquoted(operand).replace(/^file:\/\//, '');
      // A program, or one of psql's variables.
      if (/^(?:[|:`]|program$)/i.test(path)) yield [UNKNOWN, pattern === CLIENT_WRITES];
      else if (!STREAM.test(path)) yield [{ text: path }, pattern === CLIENT_WRITES];
    }
  }
}

/** `changesData` says whether any of the call's SQL may change its database. */
export function filesInSql(sources: readonly SqlSource[], changesData: () => boolean): SqlFile[] {
  const files: SqlFile[] = [];
  let changes: boolean | undefined;
  for (const { text = '', speaker, file, folder, unknown } of sources) {
    if (file) files.push({ path: file, folder, writes: (changes ??= changesData()) });
    for (const [path, writes] of [...byStatements(text, speaker), ...byClientCommands(text)])
      files.push({ path: unknown ? { ...path, computed: true } : path, folder, writes });
  }
  return files;
}
