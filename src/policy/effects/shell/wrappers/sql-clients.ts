import { type Launch, line, type Unwrap } from './unwrap.js';

/** `escape` captures the line that a client hands to a shell. Its other matches, such as strings, are passed over. */
const shellEscapes =
  (escape: RegExp): Unwrap =>
  (args, stdin) => {
    const launches: Launch[] = [];
    for (const word of stdin ? [...args, stdin] : args)
      for (const [, text] of word.text.matchAll(escape)) if (text) launches.push(...line({ ...word, text }));
    return launches;
  };

export const SQL_CLIENTS: Record<string, Unwrap> = {
  'psql pgcli': shellEscapes(/'[^']*'|--\s.*|\\!(.*)/g),
  'mysql mariadb mycli': shellEscapes(/'[^']*'|"[^"]*"|(?:\\!|(?:^|;|^--execute=) {0,9}system )(.*)/gm),
  'sqlite3 sqlite duckdb': shellEscapes(/^\.(?:shell|system) (.*)/gm),
};
