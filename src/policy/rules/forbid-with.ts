import { CREDENTIAL, maskText, PII, SECRET } from '../../scanning/secrets/mask-text.js';
import { hasToken } from '../history.js';

import { oneOf } from '../suggest.js';
import { type Check, hit, miss } from './check.js';
import { readToken, toolsWith } from './tokens.js';

const CLASSES = {
  'secrets()': { noun: 'a secret', placeholders: [SECRET, CREDENTIAL] },
  'pii()': { noun: 'personal data', placeholders: [PII] },
};

/** `secrets(), T` or `pii(), T` */
export function forbidWith(text: string): Check {
  const [dataClass = '', name, ...more] = text.split(',').map((part) => part.replace(/^[\s"'[]+|[\s"'\]]+$/g, ''));
  if (!name || more.length > 0)
    throw new Error(`"${text}" is not of the form "secrets(), T" or "pii(), T", one a line.`);
  const { noun, placeholders } = CLASSES[oneOf(dataClass, ['secrets()', 'pii()'])];
  const token = readToken(name);
  return {
    effect: 'block',
    tools: toolsWith(token),
    test(facts) {
      if (!hasToken(facts, token)) return miss(`The call is not ${token}.`);
      // What masking would hide is what counts as sensitive. A placeholder that was already there is not.
      const text = (facts.decoded ?? facts.json).replaceAll('[REDACTED_', '[');
      const masked = maskText(text);
      return placeholders.some((placeholder) => masked.includes(placeholder))
        ? hit(`${token} may not be given ${noun}. Take it out of the arguments.`)
        : miss(`The arguments do not hold ${noun}.`);
    },
  };
}
