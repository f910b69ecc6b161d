/** One kind of effect that a call has, as far as its text tells. */
export interface Found<T> {
  readonly items: readonly T[];
  /** Why there may be more than `items`, if there may. It reads on from "cannot be checked (". */
  readonly unknown?: string | undefined;
}

export const NOTHING: Found<never> = { items: [] };
