import type { Word } from '../shell/reading.js';

/** `unbounded` is a DELETE or UPDATE with no WHERE of its own, or a TRUNCATE. It always comes with `write`. */
export type StatementKind = 'read' | 'write' | 'ddl' | 'unbounded';

/** What a statement does. */
export interface Classification {
  /** Empty for one that touches no data, such as BEGIN. */
  readonly kinds: readonly StatementKind[];
  /** It drops a table, a schema or a database, or removes every row of a table. */
  readonly destructive?: boolean;
  /** It runs code that the call does not show, as CALL does, so it may do more than `kinds` says. */
  readonly opaque?: boolean;
}

/** One SQL statement that a call executes. */
export interface Statement extends Classification {
  readonly text: string;
}

/** SQL as a tool or a client program is given it. */
export interface SqlSource {
  /** Absent when the SQL is not in the call. */
  readonly text?: string;
  /** The name of the client, or of the tool and its server. It may tell the dialect. */
  readonly speaker: string;
  /** The database as `postgres://host:port/name` or `sqlite:path`, with no credentials, if the call says which. */
  readonly target?: string | undefined;
  /** The file that the database is, as SQLite's is. */
  readonly file?: Word;
  /** Where its client runs. */
  readonly folder?: string | undefined;
  /** Why more may be executed than `text`. */
  readonly unknown?: string | undefined;
}

export const sourceOf = ({ text, computed }: Word, speaker: string, target?: string): SqlSource => ({
  text,
  speaker,
  target,
  unknown: computed ? 'its SQL is computed at run time' : undefined,
});

export const NO_DATA: Classification = { kinds: [] };
export const READ: Classification = { kinds: ['read'] };
export const WRITE: Classification = { kinds: ['write'] };
export const DDL: Classification = { kinds: ['ddl'] };
export const UPDATE_ALL: Classification = { kinds: ['write', 'unbounded'] };
export const DELETE_ALL: Classification = { ...UPDATE_ALL, destructive: true };
export const DROP: Classification = { ...DDL, destructive: true };
export const OPAQUE: Classification = { kinds: [], opaque: true };

const CHANGES: readonly StatementKind[] = ['write', 'ddl', 'unbounded'];

/** What a statement with these parts does. It is a read only if it changes nothing. */
export function combined(parts: readonly Classification[]): Classification {
  const has = (kind: StatementKind): boolean => parts.some(({ kinds }) => kinds.includes(kind));
  const changes = CHANGES.filter(has);
  return {
    kinds: changes.length === 0 && has('read') ? READ.kinds : changes,
    destructive: parts.some(({ destructive }) => destructive),
    opaque: parts.some(({ opaque }) => opaque),
  };
}

export const mayChangeData = ({ kinds, opaque }: Classification): boolean =>
  opaque === true || kinds.some((kind) => kind !== 'read');
