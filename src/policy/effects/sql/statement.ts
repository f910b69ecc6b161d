/** `unbounded` is a DELETE or UPDATE with no WHERE of its own, or a TRUNCATE. It always comes with `write`. */
export type StatementKind = 'read' | 'write' | 'ddl' | 'unbounded';

/** One SQL statement that a call executes. */
export interface Statement {
  readonly text: string;
  /** Empty for one that touches no data, such as BEGIN. */
  readonly kinds: readonly StatementKind[];
}
