import { isStateless, type Message, objectOf, paramsOf } from '../protocol/messages.js';
import type { ProcessOptions } from './server-process.js';
import { StdioConnection } from './stdio-connection.js';
import type { Channel, Failure, Upstream } from './upstream.js';

const MOST_PROCESSES = 32;
/** What a server can ask of a client. With roots, a client also changes what the server may touch. */
const ASKABLE = ['roots', 'sampling', 'elicitation'];

const FULL: Failure = {
  problem: `has ${MOST_PROCESSES} processes in use, which is the limit`,
  mayHaveRun: false,
  status: 503,
};

/** A stdio server. The clients of one key share a process, unless the server could ask them something. */
export class StdioUpstream implements Upstream {
  readonly #shared = new Map<string, StdioConnection>();
  readonly #all = new Set<StdioConnection>();
  #isStopped = false;

  constructor(private readonly options: ProcessOptions) {}

  connect(owner: string, first?: Message): Channel {
    const params = first && !isStateless(first) && first.json.method === 'initialize' ? paramsOf(first) : undefined;
    if (params && (!this.options.config.shared || ASKABLE.some((name) => name in objectOf(params.capabilities)))) {
      const own = this.#add(false);
      return own.open(() => void own.stop().then(() => this.#all.delete(own)));
    }
    // A server keeps to the revision that it was first spoken to in.
    const revision = params
      ? /^\d{4}-\d\d-\d\d$/.exec(String(params.protocolVersion))?.[0]
      : !!first && isStateless(first);
    const key = JSON.stringify([owner, revision]);
    const connection = this.#shared.get(key) ?? this.#add(true);
    this.#shared.set(key, connection);
    return connection.open();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([...this.#all].map((connection) => connection.stop()));
  }

  #add(isShared: boolean): StdioConnection {
    const connection = new StdioConnection({ ...this.options, isShared, makeRoom: () => this.#makeRoom() });
    this.#all.add(connection);
    return connection;
  }

  /** Most clients leave without a word. One that does come back has its server started again. */
  #makeRoom(): Failure | undefined {
    if (this.#isStopped) return { problem: 'has been stopped', mayHaveRun: false };
    const running = [...this.#all].filter(({ isRunning }) => isRunning);
    if (running.length < MOST_PROCESSES) return undefined;
    const idle = running.find(({ isIdle }) => isIdle);
    void idle?.stop();
    return idle ? undefined : FULL;
  }
}
