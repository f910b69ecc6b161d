import { maskValue, PII, SECRET } from '../../scanning/secrets/mask-text.js';
import { PLACEHOLDERS } from '../../scanning/secrets/placeholder.js';
import type { Objection, Restored, Target, ToolCall } from '../call.js';
import { sharedOrigins } from './destinations.js';
import type { Restoration } from './restoration.js';
import type { Secret } from './vault.js';

export interface MaskedCall<Read extends Target> {
  /** The arguments as the model wrote them. */
  readonly text: string;
  /** Reads the call with other arguments in their place. */
  readonly read: (text: string) => Read;
  /** Whether the user or a tool has shown the model this very text. */
  readonly wasGiven: (placeholder: string) => boolean;
  readonly toolArguments?: Restored['toolArguments'];
}

/** It quotes too little to be taken for a placeholder when the model is told. */
const lost = (placeholder: string): Objection => ({
  code: 'SECRET_LOST',
  reason:
    `The placeholder that ends in ${placeholder.slice(-6)} stands for no value that is known here. ` +
    'Read the value again from where it came, and copy the placeholder that you are shown exactly.',
});

/** What the journal has in a secret's place. A password that reads as a command stays in view, for the approver. */
function recordedAs({ kind, value }: Secret): string {
  if (kind === 'card' || kind === 'iban' || kind === 'ssn') return PII;
  return kind === 'token' || kind.endsWith('_key') ? SECRET : maskValue(value);
}

/** The call as it would run, with each secret in its placeholder's place. */
export function restoreCall<Read extends Target>(
  { text, read, wasGiven, toolArguments }: MaskedCall<Read>,
  restoration: Restoration,
): Read & Pick<ToolCall, 'objection' | 'restored'> {
  const placeholders = [...new Set(text.match(PLACEHOLDERS))];
  const missing = placeholders.find((each) => !restoration.secretOf(each) && restoration.isLost(each, wasGiven));
  if (missing) return { ...read(text), objection: lost(missing) };
  const secrets = placeholders.flatMap((each) => restoration.secretOf(each) ?? []);
  if (secrets.length === 0) return read(text);

  const call = read(restoration.restore(text));
  const restored = {
    masked: read(restoration.restore(text, recordedAs)),
    values: secrets.flatMap(({ value, isCommonWord }) => (isCommonWord ? [] : value)),
    origins: sharedOrigins(secrets),
    toolArguments,
  };
  return { ...call, restored };
}
