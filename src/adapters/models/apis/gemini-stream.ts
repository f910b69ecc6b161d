import type { Answer, Relay, Report } from '../api.js';
import { cutShort, parseAnswer, reportedInStream } from '../failures.js';
import { type Json, objectOf, objectsOf, parseObject } from '../json.js';
import { dataFrame, Deferred, ESCAPED_LETTER, frameOf, type SseEvent } from '../sse.js';
import { callsIn, candidateOf, isCall, partsOf, sequelOf, STOPPED, withIds, withParts } from './gemini-parts.js';

const MORE_THAN_TEXT = new RegExp(`"function_?[cC]all"|"(?:finish|block)Reason"|"error"|${ESCAPED_LETTER}`);

const isBareText = ({ text, thought, ...rest }: Json): boolean =>
  typeof text === 'string' && Object.keys(rest).length === 0;

/** Parts go on in order, so everything from the first call on is kept until the stream's end. */
export class GeminiRelay implements Relay {
  /** Nothing marks the end, and the usage may follow the reason for finishing. */
  readonly isOver = false;
  readonly #parts: Json[] = [];
  readonly #deferred = new Deferred((chunk) => this.#addParts(partsOf(objectsOf(chunk.candidates)[0] ?? {})));
  readonly #kept: { readonly chunk: Json; readonly frame: string }[] = [];
  #finishReason: unknown;
  /** The newest chunk that tells the usage. */
  #metered = '';

  constructor(private readonly followsText = false) {}

  push(event: SseEvent): string {
    if (event.data.includes('"usageMetadata"')) this.#metered = event.data;
    if (this.#kept.length === 0 && !MORE_THAN_TEXT.test(event.data)) {
      this.#deferred.add(event.data);
      return frameOf(event);
    }

    const chunk = parseAnswer(event.data);
    if (chunk.error) throw reportedInStream(frameOf(event));
    const candidate = candidateOf(chunk);
    this.#finishReason ??= candidate.finishReason ?? objectOf(chunk.promptFeedback).blockReason;
    const parts = partsOf(candidate);
    const firstKept = this.#kept.length > 0 ? 0 : parts.findIndex(isCall);
    this.#deferred.add(event.data);
    if (firstKept < 0) return frameOf(event);
    if (firstKept === 0) {
      this.#kept.push({ chunk, frame: frameOf(event) });
      return '';
    }
    const rest = withParts(chunk, parts.slice(firstKept));
    this.#kept.push({ chunk: rest, frame: dataFrame(rest) });
    return dataFrame(withParts(chunk, parts.slice(0, firstKept), { ...STOPPED, finishReason: undefined }));
  }

  end(): Answer {
    if (!this.#finishReason) throw cutShort();
    const keptParts = this.#kept.flatMap(({ chunk }) => partsOf(candidateOf(chunk)));
    const calls = callsIn(keptParts, this.#finishReason);
    return {
      calls,
      release: (ids) => {
        const isUnchanged = calls.every(({ id }, index) => id === ids[index]);
        const unused = [...ids];
        const frames = this.#kept.map(({ chunk, frame }) => {
          const parts = partsOf(candidateOf(chunk));
          return isUnchanged || !parts.some(isCall) ? frame : dataFrame(withParts(chunk, withIds(parts, unused)));
        });
        return frames.join('');
      },
      refuse: (notice) => {
        const text = this.#hasSentText() ? `\n\n${notice}` : notice;
        return dataFrame(withParts(this.#kept.at(-1)?.chunk ?? {}, [{ text }], STOPPED));
      },
      ...sequelOf(() => {
        this.#deferred.flush();
        return this.#parts;
      }),
    };
  }

  report(): Report {
    const { modelVersion, usageMetadata } = parseObject(this.#metered) ?? {};
    return { model: modelVersion, usage: usageMetadata };
  }

  next(): Relay {
    return new GeminiRelay(this.#hasSentText());
  }

  /** A part with a signature must stay as it came. Bare text is joined. */
  #addParts(parts: readonly Json[]): void {
    for (const part of parts) {
      const last = this.#parts.at(-1);
      const joins = last && isBareText(last) && isBareText(part) && last.thought === part.thought;
      if (joins) last.text = (last.text as string) + (part.text as string);
      else this.#parts.push(part);
    }
  }

  #hasSentText(): boolean {
    this.#deferred.flush();
    const sent = this.#parts.slice(0, this.#parts.findIndex(isCall));
    return this.followsText || sent.some(({ text, thought }) => text && !thought);
  }
}
