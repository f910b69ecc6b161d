import { firstValueFrom, from, timeout } from 'rxjs';
import { messageOf } from '../../util/errors.js';
import type { GateConfig, GateProblem, GateVerdict } from './types.js';

/** `onVerdict` may itself wait for a flush, and must not stop that for ever. */
const LONGEST_WAIT_MS = 30_000;

/** The host's callbacks. None is awaited by a call, and none can change a verdict by throwing. */
export class Listeners {
  readonly #unfinished = new Set<Promise<unknown>>();

  constructor(private readonly callbacks: Pick<GateConfig, 'onVerdict' | 'onProblem'>) {}

  verdict(verdict: () => GateVerdict): void {
    const { onVerdict } = this.callbacks;
    if (!onVerdict) return;
    const heard: Promise<unknown> = (async () => await onVerdict(verdict()))()
      .catch((error: unknown) => this.problem({ source: 'callback', message: `onVerdict threw: ${messageOf(error)}` }))
      .finally(() => this.#unfinished.delete(heard));
    this.#unfinished.add(heard);
  }

  problem(problem: GateProblem): void {
    // There is nowhere left to report this callback's own failure.
    void (async () => await this.callbacks.onProblem?.(problem))().catch(() => undefined);
  }

  /** Resolves once `onVerdict` is done with each verdict so far. */
  async flush(): Promise<void> {
    await firstValueFrom(from(Promise.all(this.#unfinished)).pipe(timeout(LONGEST_WAIT_MS))).catch(() =>
      this.problem({ source: 'callback', message: `onVerdict has not finished after ${LONGEST_WAIT_MS / 1000} s.` }),
    );
  }
}
