import { hash } from 'node:crypto';
import { type Json, textOf } from '../json.js';
import type { Transcript } from './transcript.js';

/** What a stream had passed on of the attempts before the last. The client takes it for the start of one answer. */
export interface Shown {
  readonly text: string;
  /** For each part that is not text, what it can be known by. */
  readonly parts: readonly (readonly string[])[];
  readonly lastSignature?: string;
}

/** The entries that the provider saw between a request and its answer, and the client did not. */
export interface Hidden {
  readonly entries: readonly Json[];
  readonly shown: Shown;
}

/** What the model must be told again whenever one answer comes back in a request. */
export interface Remembered {
  readonly hidden?: Hidden;
  /** For an answer that ends in a notice: the calls that the notice is about. */
  readonly refused?: string;
}

export const NOTHING_SHOWN: Shown = { text: '', parts: [] };

const digest = (text: string): string => hash('sha256', text, 'base64');

/** The entries that make up one of the model's answers. Each change gives a new turn. */
export class ModelTurn {
  readonly parts: readonly Json[];

  constructor(
    private readonly form: Transcript,
    readonly entries: readonly Json[],
  ) {
    this.parts = entries.flatMap((entry) => form.partsOf(entry));
  }

  get text(): string {
    return this.parts.map((part) => this.form.textOf(part)).join('');
  }

  get isSigned(): boolean {
    return this.parts.some((part) => this.#signatureOf(part));
  }

  /** Its digest, which is shorter. */
  get lastSignature(): string | undefined {
    const signature = this.parts.map((part) => this.#signatureOf(part)).findLast(Boolean);
    return signature && digest(signature);
  }

  /** `change` gives an empty signature to take the part out. */
  withSignatures(change: (signature: string) => string): ModelTurn {
    return this.#map((part) => {
      const signature = this.#signatureOf(part);
      const changed = signature && change(signature);
      if (changed === signature) return part;
      return changed ? { ...part, [this.form.signatureField(part)!]: changed } : undefined;
    });
  }

  withEnding(text: string): ModelTurn {
    const { form } = this;
    let left = this.parts.length;
    return this.#map((part) => (--left > 0 ? part : form.withText(part, (form.textOf(part) ?? '') + text)));
  }

  /** `shown`, and then what a stream passes on of this turn before its calls are judged. */
  shownAfter(shown: Shown): Shown {
    let { text, lastSignature } = shown;
    const parts = [...shown.parts];
    for (const part of this.parts) {
      text += this.form.textOf(part) ?? '';
      if (this.form.callsIn(part).length > 0) break;
      const signature = this.#signatureOf(part);
      if (signature) lastSignature = digest(signature);
      parts.push([...this.#namesOf(part), String(part.type)]);
    }
    return { text, parts, lastSignature };
  }

  /** Clients split, join and trim text as they like, so it is matched by its words and not by its parts. */
  without(shown: Shown): ModelTurn {
    let text = shown.text.trim();
    const parts = [...shown.parts];
    return this.#map((part) => {
      const said = this.form.textOf(part)?.trimStart();
      if (said === undefined) {
        const names = this.#namesOf(part);
        const wanted = names.length > 0 ? names : [part.type];
        const at = parts.findIndex((known) => known.some((name) => wanted.includes(name)));
        if (at < 0) return part;
        parts.splice(at, 1);
        return undefined;
      }
      const common = said.startsWith(text) ? text : said.trimEnd();
      if (text === '' || !text.startsWith(common)) return part;
      text = text.slice(common.length).trimStart();
      return this.form.withText(part, said.slice(common.length).trimStart());
    });
  }

  #signatureOf(part: Json): string | undefined {
    const field = this.form.signatureField(part);
    return field && textOf(part[field]);
  }

  #namesOf(part: Json): string[] {
    const signature = this.#signatureOf(part);
    return [textOf(part.id), signature && digest(signature)].filter((name) => name !== undefined);
  }

  #map(change: (part: Json) => Json | undefined): ModelTurn {
    const { form } = this;
    const entries = this.entries.flatMap((entry) => {
      const parts = form.partsOf(entry);
      const changed = parts.map(change);
      if (changed.every((part, at) => part === parts[at])) return [entry];
      const left = changed.filter((part) => part !== undefined);
      return left.length > 0 ? [form.withParts(entry, left)] : [];
    });
    return new ModelTurn(form, entries);
  }
}

/** A conversation as the model's turns, and the other entries between them. */
export function turnsOf(form: Transcript, entries: readonly Json[]): (ModelTurn | Json)[] {
  const areModels = form.areModels(entries);
  const turns: (ModelTurn | Json)[] = [];
  let start = 0;
  entries.forEach((entry, at) => {
    if (areModels[at] && form.splitsAnswers && areModels[at + 1]) return;
    turns.push(areModels[at] ? new ModelTurn(form, entries.slice(start, at + 1)) : entry);
    start = at + 1;
  });
  return turns;
}

export const entriesOf = (turn: ModelTurn | Json): readonly Json[] =>
  turn instanceof ModelTurn ? turn.entries : [turn];
