import { ExactNumber, stringifyJson } from './json.js';

/** A call's arguments by name. There are none if they are not an object. */
export const fieldsOf = (input: unknown): [string, unknown][] =>
  typeof input === 'object' && input !== null && !Array.isArray(input) && !(input instanceof ExactNumber)
    ? Object.entries(input)
    : [];

/** The arguments as a list shows them. A lone string, such as a shell line, reads better without its JSON. */
export function argumentsLine(input: unknown): string {
  const [first, second] = fieldsOf(input);
  return !second && typeof first?.[1] === 'string' ? first[1] : (stringifyJson(input) ?? '');
}
