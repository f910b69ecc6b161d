import { Pool } from 'undici';

const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
const GREETING = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };

/** A client of the 2025 revisions that does as little as one can, so that it is not what is measured. */
export class McpLoad {
  readonly #pool: Pool;
  #lastId = 0;

  constructor(
    port: number,
    private readonly path: string,
  ) {
    this.#pool = new Pool(`http://127.0.0.1:${port}`);
  }

  /** Begins a session, and gives its headers. */
  async connect(): Promise<Record<string, string>> {
    const { sessionId } = await this.#post(HEADERS, { id: 0, method: 'initialize', params: GREETING });
    if (!sessionId) throw new Error('No session began.');
    const headers = { ...HEADERS, 'mcp-session-id': sessionId, 'mcp-protocol-version': GREETING.protocolVersion };
    await this.#post(headers, { method: 'notifications/initialized' });
    return headers;
  }

  /** Opens the stream that real clients keep. */
  async listen(headers: Record<string, string>): Promise<void> {
    const { statusCode, body } = await this.#pool.request({ method: 'GET', path: this.path, headers });
    if (statusCode !== 200) throw new Error(`The stream was answered with ${statusCode}.`);
    body.on('error', () => undefined).resume();
  }

  /** Gives the milliseconds that it took. Throws unless the server's own answer came back. */
  async call(headers: Record<string, string>, words: string): Promise<number> {
    const id = ++this.#lastId;
    const began = performance.now();
    const params = { name: 'echo', arguments: { text: `${words} number${id}` } };
    const { text } = await this.#post(headers, { id, method: 'tools/call', params });
    if (!text.includes(`number${id}`) || text.includes('isError'))
      throw new Error(`The call failed: ${text.slice(0, 300)}`);
    return performance.now() - began;
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #post(headers: Record<string, string>, message: object): Promise<{ text: string; sessionId?: string }> {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    const reply = await this.#pool.request({ method: 'POST', path: this.path, headers, body });
    return { text: await reply.body.text(), sessionId: reply.headers['mcp-session-id']?.toString() };
  }
}
