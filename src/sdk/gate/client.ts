import { InputFault, readInput } from '../../core/input/read.js';
import { DEFAULT_CONTROL_PLANE_URL } from '../../integrations/intutic/hosted.js';
import { savedCredentials } from './credentials.js';
import { setting } from './environment.js';
import { GateError } from './errors.js';
import type { Link } from './link.js';

export interface GateClientOptions {
  /** By default `INTUTIC_CONTROL_PLANE_URL`, or else Intutic's hosted one. */
  readonly baseUrl?: string | undefined;
  readonly apiKey?: string | undefined;
  readonly workspaceId?: string | undefined;
  readonly sessionId?: string | undefined;
  readonly harness?: string | undefined;
  /** When false, a call that gets no verdict from the hook gate is allowed. */
  readonly failClosed?: boolean | undefined;
  /** For each request. */
  readonly timeoutMs?: number | undefined;
}

export interface GateResponse {
  readonly allowed: boolean;
  readonly reason: string;
  /** False when the hook gate gave no verdict. */
  readonly reached: boolean;
  readonly code?: string | undefined;
  readonly decisionId?: string | undefined;
  readonly incidentId?: string | undefined;
}

/** How to reach Intutic's control plane. With no key it sends nothing. */
export class GateClient {
  readonly baseUrl: string;
  readonly workspaceId: string;
  readonly sessionId: string;
  readonly harness: string;
  readonly failClosed: boolean;
  readonly timeoutMs: number;
  readonly #apiKey: string;
  #link?: Promise<Link>;

  constructor(options: GateClientOptions = {}) {
    this.baseUrl = (setting('CONTROL_PLANE_URL', options.baseUrl) ?? DEFAULT_CONTROL_PLANE_URL).replace(/\/+$/, '');
    this.#apiKey = options.apiKey?.trim() ?? '';
    this.workspaceId = options.workspaceId?.trim() ?? '';
    this.sessionId = options.sessionId ?? '';
    this.harness = options.harness ?? 'generic';
    this.failClosed = options.failClosed !== false;
    this.timeoutMs = options.timeoutMs ?? 5000;
  }

  /** Takes the key and workspace from the environment, and what is missing there from `~/.intutic/credentials.json`. */
  static fromEnv(options: Pick<GateClientOptions, 'sessionId' | 'harness' | 'failClosed'> = {}): GateClient {
    const sessionId = setting('SESSION_ID', options.sessionId);
    if (!sessionId) throw new GateError('No session id. Pass sessionId, or set INTUTIC_SESSION_ID.');
    const apiKey = setting('API_KEY');
    const workspaceId = setting('WORKSPACE_ID');
    const saved = apiKey && workspaceId ? {} : savedCredentials();
    return new GateClient({
      ...options,
      sessionId,
      apiKey: apiKey ?? saved.apiKey,
      workspaceId: workspaceId ?? saved.workspaceId,
    });
  }

  /** A getter, so that logging the client does not show the key. */
  get apiKey(): string {
    return this.#apiKey;
  }

  get localOnly(): boolean {
    return this.apiKey === '';
  }

  /** Asks the hook gate alone, with no rules. To decide whether a call may run, use `Gate.guard`. */
  async hookGate(toolName: string, toolInput: unknown): Promise<GateResponse> {
    if (this.localOnly) {
      const reason = 'The hook gate was not asked: a client with no API key is local-only.';
      return { allowed: true, reached: false, code: 'LOCAL_ONLY', reason };
    }
    const read = readInput(toolInput ?? {});
    if (read instanceof InputFault) return { allowed: false, reached: false, code: read.code, reason: read.message };
    return (await this.#linked()).ask(toolName, read.input);
  }

  /** Sends one hook event, masked, and says whether it arrived. It never rejects. */
  async emit(
    event: string,
    toolName: string,
    reason = '',
    toolInput?: unknown,
    incidentId?: string,
    filePath?: string,
  ): Promise<boolean> {
    if (this.localOnly) return false;
    return this.#linked()
      .then((link) => link.emit({ event, toolName, reason, toolInput, incidentId, filePath }))
      .catch(() => false);
  }

  #linked(): Promise<Link> {
    return (this.#link ??= import('./link.js').then(({ Link }) => new Link(this, this.workspaceId)));
  }
}
