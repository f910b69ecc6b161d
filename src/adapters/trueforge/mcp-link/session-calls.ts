import { Mutex } from 'async-mutex';
import { z } from 'zod';
import type { Target, ToolCall } from '../../../core/call.js';
import { inputHash } from '../../../core/input/hash.js';
import type { SessionSummary, TrueForge } from '../api/client.js';
import { SessionReader } from '../api/session-reader.js';
import { resolveCall } from '../transcript/resolve.js';
import type { StoredCall } from '../transcript/updates.js';

/** The request of a turn that a second answer has cancelled may come after its call has ended in the other. */
const LATE_MS = 30_000;
const SANDBOX_TOOL = 'exec';

const initialized = z.object({
  type: z.literal('mcp.initialize'),
  mcp_servers: z.array(z.object({ name: z.string(), session_id: z.string().nullish() })),
});

function callsTo({ server, tool, input }: Target, stored: readonly StoredCall[]): ToolCall[] {
  const ofTool = stored.map(resolveCall).filter((call) => call.server === server && call.tool === tool);
  const hash = ofTool.length > 0 && inputHash(input);
  return ofTool.filter((call) => inputHash(call.input) === hash);
}

/** What one TrueForge session may be asking of its MCP servers, by its stored events. */
export class SessionCalls {
  /** By server: the ids of the MCP sessions that it has stored. */
  readonly #mcpSessions = new Map<string, Set<string>>();
  readonly #reader: SessionReader;
  readonly #reading = new Mutex();
  /** A read that has not begun, which all who ask meanwhile share. */
  #nextRead: Promise<void> | undefined;
  #ended: { call: StoredCall; at: number }[] = [];
  #readAsOf: number | undefined;

  constructor(
    private readonly trueforge: TrueForge,
    public summary: SessionSummary,
  ) {
    this.#reader = new SessionReader(trueforge, summary.id);
  }

  /** Whether it can have made no call since it was last read. A new turn changes its summary. */
  get isAtRest(): boolean {
    const { status, contract } = this.#reader.transcript.turn;
    return (
      this.#readAsOf === this.summary.updatedAt &&
      (status === 'over' || (status === 'waiting' && contract === 'new-turn'))
    );
  }

  /** Code in its sandbox may be calling tools, which its events do not show. */
  get runsCode(): boolean {
    return this.#open().some(({ wire }) => wire?.function?.name === SANDBOX_TOOL);
  }

  hasMcpSession(server: string, id: string): boolean {
    return this.#mcpSessions.get(server)?.has(id) ?? false;
  }

  /** Those of its calls under way that have this tool and these arguments. */
  openCallsTo(target: Target): ToolCall[] {
    return callsTo(target, this.#open());
  }

  /** Newest first. */
  justEndedCallsTo(target: Target): ToolCall[] {
    this.#forgetOldCalls();
    return callsTo(target, this.#ended.map(({ call }) => call).reverse());
  }

  /** Resolves once it has read all that was stored before the call. */
  refresh(): Promise<void> {
    return (this.#nextRead ??= this.#reading.runExclusive(async () => {
      this.#nextRead = undefined;
      const { updatedAt } = this.summary;
      const reading = await this.#reader.read();
      this.#reader.accept(reading);
      for (const stored of reading.events) {
        if (stored.event.type === 'mcp.initialize') this.#noteMcpSessions(stored.event);
        for (const update of this.#reader.transcript.apply(stored)) {
          if (update.kind === 'result' || (update.kind === 'answer' && !update.allowed))
            this.#ended.push({ call: update.call, at: this.trueforge.localTime(update.at) });
        }
      }
      this.#forgetOldCalls();
      this.#readAsOf = updatedAt;
    }));
  }

  #open(): StoredCall[] {
    const { transcript } = this.#reader;
    return transcript.turn.status === 'over' ? [] : transcript.openCalls().map(({ call }) => call);
  }

  #noteMcpSessions(event: unknown): void {
    for (const { name, session_id: id } of initialized.safeParse(event).data?.mcp_servers ?? []) {
      if (id) this.#mcpSessions.set(name, (this.#mcpSessions.get(name) ?? new Set<string>()).add(id));
    }
  }

  #forgetOldCalls(): void {
    this.#ended = this.#ended.filter(({ at }) => Date.now() - at <= LATE_MS);
  }
}
