/** Undefined if the text is not JSON. The parser's own complaint is dropped, as it would quote the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
