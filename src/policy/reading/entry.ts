export interface Value {
  readonly text: string;
  readonly line: number;
}

/** A key with what follows its colon, or with the items of the YAML list below it. */
export interface Entry {
  /** In lower case. */
  readonly key: string;
  readonly line: number;
  readonly indent: number;
  readonly values: Value[];
  /** The key is what the author probably meant, and not what they wrote. */
  readonly guessed?: true;
}
