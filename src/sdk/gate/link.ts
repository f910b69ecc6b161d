// Loaded only when there is an API key, so that a gate with local rules alone pays for no HTTP client.
import { randomUUID } from 'node:crypto';
import { firstValueFrom } from 'rxjs';
import { hookGate } from '../../../streams/hook-gate.js';
import { messageOf } from '../../util/errors.js';
import { cutText, maskInput, maskText } from '../../core/input/mask.js';
import { ControlPlane } from '../../integrations/intutic/client.js';
import { MAX_REASON } from '../../integrations/intutic/fields.js';
import { type HookEvent, hookEventsOf } from '../../integrations/intutic/hook-event.js';
import { gotJsonClient } from '../../util/http/client.js';
import { GateError } from './errors.js';

export { Reporter } from './reporter.js';

const EVENT_NAMES = /^(?:tool_(?:blocked|allowed|flagged|would_block|held)|hold_approved_bypass_used)$/;

/** The fields of a `GateClient`. */
export interface Connection {
  readonly baseUrl: string;
  readonly apiKey: string;
  readonly sessionId: string;
  readonly harness: string;
  readonly failClosed: boolean;
  readonly timeoutMs: number;
}

interface Emitted {
  readonly event: string;
  readonly toolName: string;
  readonly reason: string;
  readonly toolInput: unknown;
  readonly incidentId: string | undefined;
  readonly filePath: string | undefined;
}

export function connect({ baseUrl, apiKey, timeoutMs }: Connection, workspaceId: string): ControlPlane {
  try {
    return new ControlPlane({ baseUrl, apiKey, workspaceId, timeoutMs, client: gotJsonClient() });
  } catch (error) {
    throw new GateError(messageOf(error));
  }
}

/** The requests that a `GateClient` makes when it is used without a `Gate`. */
export class Link {
  readonly #controlPlane: ControlPlane;
  readonly #hookGate: ReturnType<typeof hookGate>;

  constructor(
    private readonly connection: Connection,
    workspaceId: string,
  ) {
    this.#controlPlane = connect(connection, workspaceId);
    const { failClosed, timeoutMs: gateDeadlineMs } = connection;
    this.#hookGate = hookGate({ controlPlane: this.#controlPlane, failClosed, gateDeadlineMs });
  }

  async ask(tool: string, input: unknown): Promise<{ allowed: boolean; reached: boolean; reason: string }> {
    const { sessionId, harness } = this.connection;
    const call = { server: null, tool, input, sessionId: sessionId || null, harness };
    const outcome = await firstValueFrom(this.#hookGate(call));
    return { ...outcome, reason: outcome.reason ?? '' };
  }

  async emit({ event, toolName, reason, toolInput, incidentId, filePath }: Emitted): Promise<boolean> {
    if (!EVENT_NAMES.test(event)) return false;
    // Shaped as a block's report, which brings every field within the control plane's limits.
    const events = hookEventsOf(
      {
        decision: 'deny',
        code: 'HOOK_GATE',
        reason: maskText(reason),
        policy_hash: '',
        at: new Date().toISOString(),
        session_id: this.connection.sessionId || null,
        server: null,
        tool: maskText(toolName),
        input: maskInput(toolInput ?? {}).input,
        harnessType: this.connection.harness,
      },
      randomUUID(),
    ).map((shaped) => ({
      ...shaped,
      event: event as HookEvent['event'],
      incidentId,
      filePath: filePath && cutText(maskText(filePath), MAX_REASON),
    }));
    return (await firstValueFrom(this.#controlPlane.sendEvents(events))).rejected === 0;
  }
}
