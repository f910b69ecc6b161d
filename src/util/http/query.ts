export type Query = Record<string, string | number | Date | undefined>;

/** A path with a query, from which whatever is undefined is left out. */
export function withQuery(path: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) search.set(name, value instanceof Date ? value.toISOString() : String(value));
  }
  return search.size > 0 ? `${path}?${search.toString()}` : path;
}
