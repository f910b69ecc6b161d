/** Whose secrets they are. */
export interface SecretsCaller {
  /** A key's member, or a digest of a client's own key. A value has one placeholder in all of an owner's sessions. */
  readonly owner: string;
  /** It is restored only in a session where it was masked. */
  readonly sessionId: string;
}

const MOST_NOTED = 1000;

/** Adds to a set that keeps only its latest members. */
export function addLatest(set: Set<string>, member: string): void {
  set.delete(member);
  if (set.add(member).size > MOST_NOTED) set.delete(set.values().next().value!);
}
