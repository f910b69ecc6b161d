import { stringifyJson } from '../../../util/json.js';
import type { Answer, Relay, Report } from '../api.js';
import { parseObject, textOf } from '../json.js';
import type { SseEvent } from '../sse.js';
import type { Transcript } from './transcript.js';

// A client keeps the signature of the model's thinking and sends it back unread, so it can carry a payload of the
// proxy's as well. The whole is one base64 text, because some clients decode a signature and encode it again.

/** Starts a signature that has a payload. */
export const MARK = 'TFBridge';
const LENGTH_BYTES = 4;

function wrap(signature: string, payload: Buffer): string {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32BE(payload.length);
  return MARK + Buffer.concat([length, payload, Buffer.from(signature)]).toString('base64');
}

export function unwrap(text: string): { signature: string; payload?: Buffer } {
  const bytes = text.startsWith(MARK) && Buffer.from(text.slice(MARK.length), 'base64');
  if (!bytes || bytes.length < LENGTH_BYTES) return { signature: text };
  const end = LENGTH_BYTES + bytes.readUInt32BE();
  return { signature: bytes.subarray(end).toString(), payload: bytes.subarray(LENGTH_BYTES, end) };
}

const MAY_BE_SIGNED = /ignature"|encrypted_content"|redacted_thinking"/;

/** A whole answer, or the data of an event, with the payload in each of its signatures. */
export function withPayload(json: string, payload: Buffer, form: Transcript): string {
  const data = MAY_BE_SIGNED.test(json) && parseObject(json);
  if (!data) return json;
  for (const part of form.partsInAnswer(data)) {
    const field = form.signatureField(part);
    const signature = field && textOf(part[field]);
    if (signature) part[field] = wrap(signature, payload);
  }
  return stringifyJson(data);
}

/** Puts the payload in the signatures of one attempt, as they pass. */
export class PayloadRelay implements Relay {
  constructor(
    private readonly relay: Relay,
    private readonly payload: Buffer,
    private readonly form: Transcript,
  ) {}

  get isOver(): boolean {
    return this.relay.isOver;
  }

  push(event: SseEvent): string {
    return this.relay.push({ ...event, data: withPayload(event.data, this.payload, this.form) });
  }

  end(): Answer {
    return this.relay.end();
  }

  report(): Report {
    return this.relay.report();
  }

  next(): Relay {
    return this.relay.next();
  }
}
