import { firstValueFrom, race, Subject, type Subscription, timer } from 'rxjs';
import { gatekeepers } from '../../../streams/gatekeepers.js';
import { localRules } from '../../../streams/local-rules.js';
import type { Gatekeeper, GateProblem } from '../../core/gatekeeper.js';
import type { ControlPlane } from '../../integrations/intutic/client.js';
import type { Judgement } from '../../policy/judgement.js';
import { messageOf } from '../../util/errors.js';
import { GateConnectionError } from './errors.js';
import type { Reporter } from './reporter.js';
import type { Settings } from './settings.js';

/** The rule set in force, kept up to date. The control plane is left alone until someone needs its rules. */
export class Rulebook {
  /** Absent until the first rules have loaded. */
  current?: Gatekeeper;
  reporter?: Reporter;
  #subscription?: Subscription;
  #connecting?: Promise<void>;
  #lastProblem?: GateProblem;
  #closed = false;
  /** Emits when rules have come, or never will. */
  readonly #news = new Subject<void>();

  constructor(
    private readonly settings: Settings,
    private readonly onProblem: (problem: GateProblem) => void,
  ) {
    if (!settings.remote) this.#follow(undefined);
  }

  /** Waits for the first rules, which keeps the process alive, and rejects with the cause if they do not come. */
  async loaded(): Promise<Gatekeeper> {
    await (this.#connecting ??= this.#connect().catch((error: unknown) => {
      this.#lastProblem = { source: 'control plane', message: messageOf(error), fatal: true };
      throw error;
    }));
    if (!this.current && !this.#lastProblem?.fatal && !this.#closed)
      await firstValueFrom(race(this.#news, timer(this.settings.gateDeadlineMs)));
    if (this.current) return this.current;
    throw new GateConnectionError(this.#whyNone());
  }

  /** The rules in force. While there are none, it denies every call. */
  get gate(): Gatekeeper {
    if (this.current) return this.current;
    const reason = `The gate has no rules to judge by, so the call is denied. ${this.#whyNone()}`;
    const byRules = (): Judgement => ({ decision: 'deny', code: 'HOOK_GATE', reason, policy_hash: '' });
    return { ruleCount: 0, rules: [], policyHash: '', usesHistory: false, byRules };
  }

  #whyNone(): string {
    const silence = `Intutic sent no rules within ${this.settings.gateDeadlineMs} ms. Check INTUTIC_CONTROL_PLANE_URL.`;
    return this.#closed ? 'The gate is closed.' : (this.#lastProblem?.message ?? silence);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#subscription?.unsubscribe();
    this.#news.next();
    await this.reporter?.close();
  }

  async #connect(): Promise<void> {
    const { remote } = this.settings;
    if (!remote) return;
    const { connect, Reporter } = await import('./link.js');
    if (this.#closed) return;
    const controlPlane = connect(remote.client, remote.workspaceId);
    this.reporter = new Reporter(controlPlane, this.onProblem);
    this.#follow(controlPlane);
  }

  #follow(controlPlane: ControlPlane | undefined): void {
    const { sopsDir, local, remote, ...options } = this.settings;
    this.#subscription = gatekeepers({
      ...options,
      localRules: localRules(sopsDir, local),
      controlPlane,
      failClosed: remote?.client.failClosed,
      onProblem: (problem) => this.#note(problem),
    }).subscribe({
      next: (gatekeeper) => {
        this.current = gatekeeper;
        this.#news.next();
      },
      // Rules that can no longer be updated must not go on looking current.
      error: (error: unknown) => {
        this.current = undefined;
        this.#note({ source: 'local rules', message: messageOf(error), fatal: true });
      },
    });
  }

  #note(problem: GateProblem): void {
    this.#lastProblem = problem;
    this.onProblem(problem);
    if (problem.fatal) this.#news.next();
  }
}
