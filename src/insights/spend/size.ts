const BYTES_A_TOKEN = 4;
/** Providers count a picture or a sound by its area or length, which comes to far fewer tokens than its base64. */
const FILE_BYTES_A_TOKEN = 100;
const SHORTEST_FILE = 4096;
const SAMPLE_BYTES = 128;
/** What comes before a file: the head of a data URL, or the field that Anthropic, Gemini and OpenAI's audio use. */
const BEFORE_FILES = [';base64,', '"data":"', '"data": "'];
const BASE64 = /^[\w+/\\-]+$/;

export const estimatedTokens = (bytes: number): number => Math.ceil(bytes / BYTES_A_TOKEN);

/** About what a minute of speech comes to: 1,000 tokens to hear, and 240 to write down. */
export const tokensOfSound = (seconds: number): { input: number; output: number } => ({
  input: Math.ceil((seconds * 1000) / 60),
  output: Math.ceil(seconds * 4),
});

/** Any file covers one of these samples, and text seldom has so long a word, so most bodies are never searched. */
function mayHoldFile(body: Buffer): boolean {
  for (let at = 0; at < body.length; at += SHORTEST_FILE / 2) {
    if (BASE64.test(body.toString('latin1', at, at + SAMPLE_BYTES))) return true;
  }
  return false;
}

function fileBytesAfter(mark: string, body: Buffer): number {
  let bytes = 0;
  for (let at = body.indexOf(mark); at >= 0;) {
    const start = at + mark.length;
    const end = body.indexOf('"', start);
    if (end < 0) break;
    const isFile = end - start > SHORTEST_FILE && BASE64.test(body.toString('latin1', start, start + SHORTEST_FILE));
    if (isFile) bytes += end - start;
    at = body.indexOf(mark, end);
  }
  return bytes;
}

/** The length of a text that would cost about as much as this body, with its files. */
export function bytesAsText(body: Buffer): number {
  if (body.length <= SHORTEST_FILE || !mayHoldFile(body)) return body.length;
  const inFiles = BEFORE_FILES.reduce((bytes, mark) => bytes + fileBytesAfter(mark, body), 0);
  return body.length - inFiles + Math.ceil((inFiles * BYTES_A_TOKEN) / FILE_BYTES_A_TOKEN);
}
