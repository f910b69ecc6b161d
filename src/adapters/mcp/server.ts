import type { Observable } from 'rxjs';
import type { Vault } from '../../core/secrets/vault.js';
import type { Decider } from './calls/decider.js';
import { UnfinishedCalls } from './calls/unfinished-calls.js';
import type { PinnedTools } from './tools/pinned-tools.js';
import { ToolList } from './tools/tool-list.js';
import type { Upstream } from './upstreams/upstream.js';

export interface McpSettings {
  /** How long a call waits for a person before it is answered. */
  readonly holdWaitMs: number;
  readonly maxBytes: number;
  readonly recheckMs: number;
  readonly sessionIdleMs: number;
}

/** What all of a gateway's servers share. */
export interface McpContext extends McpSettings {
  readonly decider: Decider;
  readonly vault: Vault;
  /** Absent where there is no store. */
  readonly pins: PinnedTools | undefined;
  /** Emits, also to a late subscriber, when the process starts to shut down. */
  readonly stopping: Observable<unknown>;
  readonly onError: (error: unknown) => void;
}

/** A server behind the gateway. */
export class GovernedServer {
  readonly tools: ToolList;
  readonly pins: PinnedTools | undefined;
  readonly unfinished = new UnfinishedCalls();

  constructor(
    readonly name: string,
    readonly upstream: Upstream,
    readonly context: McpContext,
    pinsTools: boolean,
  ) {
    this.pins = pinsTools ? context.pins : undefined;
    this.tools = new ToolList({
      server: name,
      decider: context.decider,
      pins: this.pins,
      recheckMs: context.recheckMs,
    });
  }

  async stop(): Promise<void> {
    await this.upstream.stop();
    this.unfinished.abandonAll();
  }
}
