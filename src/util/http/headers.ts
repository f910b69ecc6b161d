export type Headers = Record<string, string | string[] | undefined>;

/** These describe one connection, so no proxy passes them on. */
export const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];

export function withoutHeaders(headers: Headers, names: Pick<ReadonlySet<string>, 'has'>): Headers {
  const kept: Headers = {};
  for (const name in headers) if (!names.has(name)) kept[name] = headers[name];
  return kept;
}
