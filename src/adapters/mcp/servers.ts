import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../../core/input/hash.js';
import type { ServerConfig } from './config.js';
import { GovernedServer, type McpContext } from './server.js';
import { HttpUpstream } from './upstreams/http-upstream.js';
import { StdioUpstream } from './upstreams/stdio-upstream.js';

export interface ServersEvents {
  onLog(server: string, line: string): void;
  /** The server is about to be stopped. */
  onRemoved(server: GovernedServer): void;
}

/** The servers that the file names now. */
export class Servers {
  readonly #byName = new Map<string, { readonly config: ServerConfig; readonly server: GovernedServer }>();
  readonly #stopping = new Set<Promise<void>>();

  constructor(
    private readonly context: McpContext,
    private readonly events: ServersEvents,
  ) {}

  named(name: string): GovernedServer | undefined {
    return this.#byName.get(name)?.server;
  }

  get names(): string[] {
    return [...this.#byName.keys()];
  }

  /** What `doctor` compares with TrueForge's own servers. A URL may hold a key, so only its hash is told. */
  describe(isShown: (name: string) => boolean): Record<string, { url_hash?: string; headers: string[] }> {
    const described = (config: ServerConfig) =>
      'url' in config
        ? { url_hash: sha256(new URL(config.url).href), headers: Object.keys(config.headers) }
        : { headers: [] };
    return Object.fromEntries(
      [...this.#byName].flatMap(([name, { config }]) => (isShown(name) ? [[name, described(config)]] : [])),
    );
  }

  /** A server whose entry is unchanged keeps its sessions and its processes. */
  use(configs: ReadonlyMap<string, ServerConfig>): void {
    for (const [name, { config, server }] of this.#byName) {
      if (isDeepStrictEqual(config, configs.get(name))) continue;
      this.#byName.delete(name);
      this.events.onRemoved(server);
      const stopped = server.stop().finally(() => this.#stopping.delete(stopped));
      this.#stopping.add(stopped);
    }
    for (const [name, config] of configs) {
      if (!this.#byName.has(name)) this.#byName.set(name, { config, server: this.#open(name, config) });
    }
  }

  async stop(): Promise<void> {
    this.use(new Map());
    await Promise.all(this.#stopping);
  }

  #open(name: string, config: ServerConfig): GovernedServer {
    const { maxBytes } = this.context;
    const onLog = (line: string): void => this.events.onLog(name, line);
    const upstream =
      'url' in config ? new HttpUpstream(config, maxBytes, onLog) : new StdioUpstream({ config, maxBytes, onLog });
    return new GovernedServer(name, upstream, this.context, config.pinTools);
  }
}
