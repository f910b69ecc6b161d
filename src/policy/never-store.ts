import { isObject } from './call.js';

const ANY = '*';

/** One item of `never_store`, in lower case: a tool's name or `*`, and then the path to an argument. */
export function readNeverStored(text: string): string {
  if (/^(\*|[^\s.*]+)(\.(\*|[^\s.*[\]]+))+$/.test(text)) return text.toLowerCase();
  throw new Error(`"${text}" is not of the form "TOOL.ARGUMENT", as in "send_email.body" or "*.birth_date".`);
}

/** The paths that apply to a tool which is known by these names. A tool's own name may have dots. */
export function neverStoredPaths(items: readonly string[], names: readonly string[]): string[][] {
  const starts = [ANY, ...names].map((name) => `${name.toLowerCase()}.`);
  return items.flatMap((item) =>
    starts.filter((start) => item.startsWith(start)).map((start) => item.slice(start.length).split('.')),
  );
}

/** A copy of plain JSON in which `replace` has been given each value that a path leads to. Lists are passed through. */
export function withPathsReplaced(
  value: unknown,
  paths: readonly (readonly string[])[],
  replace: (value: unknown) => unknown,
): unknown {
  if (paths.length === 0) return value;
  // Text where fields were expected may be those fields as JSON.
  const mayHoldFields = typeof value === 'string' && /^\s*[{[]/.test(value);
  if (mayHoldFields || paths.some((path) => path.length === 0)) return replace(value);
  if (Array.isArray(value)) return value.map((item) => withPathsReplaced(item, paths, replace));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      const within = paths.filter(([first]) => first === ANY || first === key.toLowerCase());
      return [
        key,
        withPathsReplaced(
          item,
          within.map((path) => path.slice(1)),
          replace,
        ),
      ];
    }),
  );
}
