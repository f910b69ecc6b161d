import type { Judgement } from '../../policy/judgement.js';
import type { DetectorInput, SeenCall } from './detector-input.js';
import type { Detection } from './finding.js';
import type { DetectorLimits } from './limits.js';
import type { RunningTotal } from './tally.js';

/** What lies outside the session, as of the entry before. */
export interface DetectorContext {
  readonly limits: DetectorLimits;
  /** The workspace's median input, and the agent's median calls in a session. Absent until there is enough to go by. */
  readonly usualInput?: number;
  readonly usualCalls?: number;
  /** What the run that the request names has spent, in all its sessions. */
  readonly run?: RunningTotal;
}

/** A fold over one session. Its state is plain JSON of bounded size, and is updated in place. */
export interface Detector<State> {
  readonly initial: () => State;
  see(state: State, input: DetectorInput, context: DetectorContext): Detection | undefined;
  /** What the proxy's record of a detection has in common with the daemon's, where both may make one. */
  markOf?(input: DetectorInput): string | undefined;
}

export const MEASURED = { basis: 'measurement', confidence: 1 } as const;

export const guessed = (confidence: number): Pick<Detection, 'basis' | 'confidence'> => ({
  basis: 'heuristic',
  confidence,
});

/** Adds to the end of a list that keeps only its newest items. */
export function remember<Item>(list: Item[], item: Item, most: number): void {
  if (list.push(item) > most) list.shift();
}

/** The things that are going on, each with when it was last seen. */
export type Episodes = [what: string, lastAt: number][];

const MOST_EPISODES = 32;
const QUIET_MS = 3_600_000;

/** Notes that something happened, and says whether that opens an episode. One lasts until an hour passes without it. */
export function begins(episodes: Episodes, what: string, at: number): boolean {
  const name = what.slice(0, 256);
  const index = episodes.findIndex(([other]) => other === name);
  const [before] = index < 0 ? [] : episodes.splice(index, 1);
  remember(episodes, [name, at], MOST_EPISODES);
  return !before || at - before[1] > QUIET_MS;
}

/** Equal for two calls of one tool with the same arguments. */
export const signatureOf = ({ record }: SeenCall): string =>
  `${record.input_hash.slice(0, 10)}${record.tool.slice(0, 64)}`;

export interface RuleHit {
  readonly rule_id: string;
  readonly reason: string;
  readonly denied: boolean;
}

/** The first enforced rule that denied or warned, among those that these SOP keys make. A rule's id ends with its key. */
export function ruleHitBy(keys: RegExp, judgement: Judgement | undefined): RuleHit | undefined {
  const { decision, rule_id, reason = '', warnings } = judgement ?? {};
  if (decision === 'deny' && rule_id !== undefined && keys.test(rule_id)) return { rule_id, reason, denied: true };
  const warning = warnings?.find((each) => keys.test(each.rule_id));
  return warning && { ...warning, denied: false };
}

/** A call that ran although it is refused has its own finding, and one that the proxy judged has had its turn. */
export const isFresh = (call: SeenCall | undefined): call is SeenCall =>
  call !== undefined && !call.echo && (call.stopped || call.judgement?.decision !== 'deny');
