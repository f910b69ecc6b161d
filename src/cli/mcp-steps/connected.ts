import { fromEvent, merge, shareReplay } from 'rxjs';
import type { DecisionClient } from '../../adapters/agents/client.js';
import type { DecideReply, DecideRequest } from '../../adapters/agents/protocol.js';
import type { Decider, Decision, McpCall, Waiting } from '../../adapters/mcp/calls/decider.js';
import { type Wrapped, wrapServer } from '../../adapters/mcp/wrapper.js';
import type { Outcome } from '../../core/call.js';
import { refusalText } from '../../core/gatekeeper.js';
import { hashKeyOf } from '../../core/input/hash.js';
import { Vault } from '../../core/secrets/vault.js';
import { leakOf } from '../../core/secrets/destinations.js';
import { scannedPart } from '../../scanning/injection/scan.js';
import { mcpSettings } from '../../service/settings/mcp-settings.js';
import { secretHandling } from '../../service/settings/secret-settings.js';
import { messageOf } from '../../util/errors.js';
import { note } from '../terminal/output.js';

const ungoverned = (error: unknown): string =>
  refusalText({ code: 'GOVERNANCE_UNAVAILABLE', reason: messageOf(error) });

const refusalIn = ({ decision, message, code }: DecideReply): string | undefined =>
  decision === 'allow' ? undefined : (message ?? code);

/** Puts calls to a running service's decision API. */
class RemoteDecider implements Decider {
  #reported: Promise<unknown> = Promise.resolve();

  constructor(private readonly client: DecisionClient) {}

  /** The rules stay with the service. */
  isAlwaysDenied(): boolean {
    return false;
  }

  async decide(call: McpCall, waiting: Waiting): Promise<Decision> {
    const stop = new AbortController();
    const stopping = merge(waiting.stopWaiting, waiting.interrupted).subscribe(() => stop.abort());
    try {
      // Rules about order must know how the earlier calls ended.
      await this.#reported;
      const asked = await this.#requestFor(call);
      const reply = await this.client.decideAndWait(asked, { signal: stop.signal });
      const refusal = refusalIn(reply);
      if (refusal !== undefined) return { refusal };
      const request = { ...asked, call_id: reply.call_id };
      return {
        permit: {
          refusal: () => this.client.decide(request).then(refusalIn, ungoverned),
          report: (outcome, text) => this.#report(request, outcome, text),
        },
      };
    } catch (error) {
      return { refusal: ungoverned(error) };
    } finally {
      stopping.unsubscribe();
    }
  }

  async flush(): Promise<void> {
    await this.#reported;
  }

  /** The service records what it is asked, so a call with a secret is only previewed, and is recorded with its placeholder. */
  async #requestFor({
    sessionId,
    server,
    tool,
    input,
    sentInput,
    objection,
    restored,
  }: McpCall): Promise<DecideRequest> {
    const request = { source: 'mcp', session_id: sessionId, server, tool, input, fault: objection?.reason } as const;
    if (!restored) return request;
    const masked = { ...request, input: sentInput };
    const [withSecret, without] = await Promise.all([request, masked].map((each) => this.client.preview(each)));
    const isCovered = withSecret === 'allow' || withSecret === without;
    return {
      ...masked,
      fault:
        leakOf({ server, tool, input, restored }) ??
        (isCovered ? undefined : 'the rules stop it once its secret is put back'),
    };
  }

  /** A call with no outcome goes on counting, as one whose outcome is unknown must. */
  #report({ source, session_id, call_id }: DecideRequest, { ran, ok }: Outcome, text?: string): void {
    if (ran === null) return;
    const sent = this.client
      .report({ source, session_id, call_id, ran, ok, result: text && scannedPart(text) })
      .catch((error: unknown) => note(messageOf(error)));
    this.#reported = Promise.all([this.#reported, sent]).then(() => undefined);
  }
}

/** The service decides and records. Secrets are masked here, under `key`. */
export async function wrapConnected(wrapped: Wrapped, client: DecisionClient, key: string): Promise<void> {
  const decider = new RemoteDecider(client);
  await wrapServer(wrapped, {
    ...mcpSettings(),
    decider,
    vault: new Vault({ key: hashKeyOf(key), mark: 'm', handling: secretHandling() }),
    pins: undefined,
    stopping: merge(fromEvent(process, 'SIGTERM'), fromEvent(process, 'SIGINT')).pipe(shareReplay(1)),
    onError: (error) => note(messageOf(error)),
  });
  await decider.flush();
}
