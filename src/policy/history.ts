/** What order and count rules need to know of one call. It holds nothing of the arguments, so it can be journalled. */
export interface Footprint {
  readonly server: string | null;
  readonly tool: string;
  /** Its `action:` tokens, without the prefix. */
  readonly actions: readonly string[];
  readonly writes: boolean;
}

/** A session's calls, as plain JSON whose size does not grow with their number. */
export interface History {
  readonly running: Record<string, Footprint>;
}

export const emptyHistory = (): History => ({ running: {} });

/** A call was allowed or held. It counts from now on, but is no prerequisite until it finishes. */
export const begin = (history: History, key: string, footprint: Footprint): History => ({
  running: { ...history.running, [key]: footprint },
});

/** A call that had begun has run. */
export const finish = (history: History, key: string, _result: { ok: boolean; at: number }): History =>
  forget(history, key);

/** A call that had begun will never run, so it does not count. */
export function forget(history: History, key: string): History {
  const { [key]: gone, ...running } = history.running;
  return { running };
}
