import { parseJson } from '../../../util/json.js';
import type { Continuations } from '../continuation-cache.js';
import type { Json } from '../json.js';
import type { AnswerKeys } from './answer-keys.js';
import { entriesOf, type Hidden, ModelTurn, type Remembered, turnsOf } from './model-turn.js';
import type { Seal } from './seal.js';
import { unwrap } from './signatures.js';
import type { Transcript } from './transcript.js';

export type ByKey = [key: string, Remembered][];

/** What travels in the signatures of an answer. */
export interface Payload {
  readonly hidden?: Hidden;
  /** For earlier answers, which had no signature to carry their own. */
  readonly earlier: ByKey;
}

export interface Sources {
  readonly form: Transcript;
  readonly keys: AnswerKeys;
  readonly seal: Seal;
  readonly continuations: Continuations;
}

interface Opened {
  readonly turn: ModelTurn | Json;
  readonly payload?: Payload;
  /** It has a payload that cannot be read. */
  readonly isLost?: boolean;
}

/** Gives a turn the provider's own signatures back. Of several attempts' payloads, the last includes the others. */
function open(wrapped: ModelTurn | Json, seal: Seal): Opened {
  if (!(wrapped instanceof ModelTurn)) return { turn: wrapped };
  let sealed: Buffer | undefined;
  const turn = wrapped.withSignatures((text) => {
    const { signature, payload } = unwrap(text);
    sealed = payload ?? sealed;
    return signature;
  });
  const text = sealed && seal.open(sealed);
  return text ? { turn, payload: parseJson(text) as Payload } : { turn, isLost: sealed !== undefined };
}

const NOTICE_TAG = '[Intutic Governance]';

/** A conversation as the provider saw it, and what of that only this process's memory could supply. */
export function restore(entries: readonly Json[], sources: Sources): { entries: Json[]; unsent: ByKey } {
  const { form, keys, seal, continuations } = sources;
  const opened = turnsOf(form, entries).map((turn) => open(turn, seal));
  const carried = new Map(opened.flatMap(({ payload }) => payload?.earlier ?? []));
  // A signed answer carries all that was put back before it. What it lacks was not, and would now break its binding.
  const lastBound = form.bindsSignatures
    ? opened.findLastIndex(({ turn }) => turn instanceof ModelTurn && turn.isSigned)
    : -1;
  const unsent: ByKey = [];
  const used = new Set<string>();

  function recall(wanted: readonly string[], at: number): Remembered | undefined {
    for (const key of wanted) {
      const found = carried.get(key) ?? (at >= lastBound ? continuations.get('answer', key) : undefined);
      if (!found) continue;
      if (used.has(key)) return undefined;
      used.add(key);
      if (form.bindsSignatures && !carried.has(key)) unsent.push([key, found]);
      return found;
    }
    return undefined;
  }

  let isBroken = false;
  const restored = opened.flatMap(({ turn, payload, isLost }, at) => {
    keys.pass(turn);
    if (!(turn instanceof ModelTurn)) return entriesOf(turn);
    const hidden = payload?.hidden ?? recall(keys.of(turn), at)?.hidden;
    const refused = turn.text.includes(NOTICE_TAG) ? recall([keys.ofNotice], at)?.refused : undefined;
    let own = hidden ? turn.without(hidden.shown) : turn;
    if (refused) own = own.withEnding(refused);
    // Thinking that is bound to turns which are lost would be rejected, and so would all thinking after it.
    isBroken ||= Boolean(isLost && form.bindsSignatures);
    if (isBroken) own = own.withSignatures(() => '');
    return [...(hidden?.entries ?? []), ...own.entries];
  });
  return { entries: restored, unsent };
}
