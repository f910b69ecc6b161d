import { isObject } from '../../policy/call.js';
import { stringifyJson } from '../../util/json.js';

/**
 * A line for each field that differs, as in `+ description: "Reads a file."`. Nothing is cut, as the part that is left
 * out could be the one that matters.
 */
export function differenceOf(before: unknown, after: unknown, path = ''): string[] {
  if (isObject(before) && isObject(after)) {
    const field = (fields: Record<string, unknown>, key: string): unknown =>
      Object.hasOwn(fields, key) ? fields[key] : undefined;
    return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
      differenceOf(field(before, key), field(after, key), path ? `${path}.${key}` : key),
    );
  }
  const [was, is] = [before, after].map((value) => (value === undefined ? undefined : stringifyJson(value)));
  if (was === is) return [];
  return [...(was === undefined ? [] : [`- ${path}: ${was}`]), ...(is === undefined ? [] : [`+ ${path}: ${is}`])];
}
