import type { Headers } from './headers.js';

/** As W3C Trace Context has it. A later version may add fields, which are left out. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}(-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2})(?:$|(?<!^00.*)-)/;

/** The caller's place in its own distributed trace. A header that is malformed is ignored, as the standard asks. */
export function traceparentIn({ traceparent }: Headers): string | undefined {
  const ids = typeof traceparent === 'string' ? TRACEPARENT.exec(traceparent)?.[1] : undefined;
  return ids && `00${ids}`;
}
