import { parseJson } from '../../../util/json.js';

/** What is kept of a line that is too long to keep whole. */
export interface LongLine {
  readonly head: string;
  readonly tail: string;
}

const SCALAR = String.raw`\s*(?:-?\d+|"[^"\\]*")\s*`;
const FIELD = String.raw`\s*"\w+"\s*:${SCALAR}`;
const OPENING = String.raw`^\s*\{(?:${FIELD},)*\s*`;

const ID_FIRST = new RegExp(String.raw`${OPENING}"id"\s*:(${SCALAR}),`);
const ID_LAST = new RegExp(String.raw`,\s*"id"\s*:(${SCALAR})(?:,${FIELD})*\}\s*$`);
const RESPONSE = new RegExp(`${OPENING}"(?:result|error)"`);

/** The message's own id, which every SDK writes before or after the long part. No id inside that part is taken for it. */
export function idOfLongLine({ head, tail }: LongLine): unknown {
  const text = (ID_FIRST.exec(head) ?? ID_LAST.exec(tail))?.[1];
  return text === undefined ? undefined : parseJson(text);
}

export const isLongResponse = ({ head }: LongLine): boolean => RESPONSE.test(head);
