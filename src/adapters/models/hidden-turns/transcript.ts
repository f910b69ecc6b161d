import type { Json } from '../json.js';

/** How one API lists a conversation. An entry is a message or an item, and a part is a block of one. */
export interface Transcript {
  /** Entries in one API's form must not be put into a request in another's. */
  readonly name: string;
  /** The request's field that holds the entries. */
  readonly field: string;
  entries(request: Json): Json[];
  /** The system prompt. */
  instructions(request: Json): unknown;
  /** What names the earlier turns, if the provider keeps them. */
  storedAs?(request: Json): unknown;
  /** Says of each entry whether it came in one of the model's answers. */
  areModels(entries: readonly Json[]): boolean[];
  /** One answer may come back as several entries. */
  readonly splitsAnswers?: true;
  /** The provider rejects a signed part unless all that is before it is as it was when the part was made. */
  readonly bindsSignatures?: true;

  partsOf(entry: Json): Json[];
  /** Is given at least one part. */
  withParts(entry: Json, parts: Json[]): Json;
  /** The parts in a whole answer, or in one event of a stream. */
  partsInAnswer(data: Json): Json[];

  callsIn(part: Json): Record<'id' | 'name' | 'arguments', string | undefined>[];
  /** What the part says to the user, if it is of a kind that says anything. */
  textOf(part: Json): string | undefined;
  /** Undefined if nothing is left of the part. */
  withText(part: Json, text: string): Json | undefined;
  /** The field in which a part of this kind has the provider's signature, which clients send back unread. */
  signatureField(part: Json): string | undefined;
}
