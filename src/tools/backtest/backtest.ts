import { callKey, type PairedCall, pairedCallOf, type Verdict } from '../../journal/events.js';
import type { EntryFilter } from '../../journal/journal.js';
import type { Candidate } from '../candidate.js';
import { type Change, changeOf, type Shift, shiftBetween } from './change.js';
import { type RerunState, isByRules, type Past, Rerun } from './rerun.js';
import { Scratch } from './scratch.js';

const SESSIONS_IN_MEMORY = 2000;

export type Window = Pick<EntryFilter, 'since' | 'until' | 'sessionId'>;

export interface BacktestOptions {
  readonly candidate: Candidate;
  /** The rules to compare with. Without them, the candidate is compared with the verdicts as they were recorded. */
  readonly against?: Candidate;
  readonly window?: Window;
  /** False keeps only the counts. */
  readonly keepChanges?: boolean;
}

export interface Group extends Shift {
  readonly count: number;
}

export interface Totals {
  /** The calls in the window that had a verdict, and how many of those verdicts would change. */
  verdicts: number;
  changed: number;
  /** The calls that ran with no pause, and how many of them the candidate would deny or hold. */
  observed: number;
  refused: number;
  /** The calls whose arguments masking hid, among those listed and among the rest. */
  unsure_changed: number;
  unsure_unchanged: number;
}

/** Compares a candidate with the past, one event at a time, in memory that grows with neither. Close it after use. */
export class Backtest {
  readonly totals: Totals = {
    verdicts: 0,
    changed: 0,
    observed: 0,
    refused: 0,
    unsure_changed: 0,
    unsure_unchanged: 0,
  };
  /** By rule, how many calls the control plane denied or held. The candidate cannot free those. */
  readonly remoteRules = new Map<string, number>();
  /** The part of the journal that `take` must be given. */
  readonly needs: EntryFilter;

  readonly #scratch = new Scratch();
  readonly #changes = this.#scratch.lists<Change>();
  /** The calls that are listed as changed, which a later adapter's verdict must not list again. */
  readonly #listed = this.#scratch.map<object>(SESSIONS_IN_MEMORY);
  readonly #groups = new Map<string, Shift & { list: number; count: number }>();
  readonly #candidate: Rerun;
  readonly #against: Rerun | undefined;

  constructor(private readonly options: BacktestOptions) {
    const { candidate, against, window } = options;
    const rerun = ({ policy }: Candidate): Rerun =>
      new Rerun(policy, this.#scratch.map<RerunState>(SESSIONS_IN_MEMORY));
    this.#candidate = rerun(candidate);
    this.#against = against && rerun(against);
    const policies = [candidate.policy, ...(against ? [against.policy] : [])];
    const events = ['verdict', 'observed', 'finished'] as const;
    // Limits count the calls of other sessions too.
    if (policies.some(({ claimsOf }) => claimsOf)) this.needs = { until: window?.until, events };
    else if (policies.some(({ usesHistory }) => usesHistory)) this.needs = { ...window, since: undefined, events };
    else this.needs = { ...window, events: ['verdict', 'observed'] };
  }

  take(past: Past): void {
    const { event, original } = past;
    const after = this.#candidate.next(past);
    const underOtherRules = this.#against?.next(past);
    if (!after || event.event === 'finished' || !this.#covers(event)) return;

    const { totals } = this;
    const paused = event.event === 'verdict';
    const shift = shiftBetween(paused ? (underOtherRules ?? event) : undefined, after);
    const unsure = event.masked === true && !original && after !== event;
    const earlier = pairedCallOf(event);
    const isListed = earlier !== undefined && this.#listed.get(placeOf(earlier)) !== undefined;
    if (shift ?? isListed) this.#listed.set(placeOf(event), {});
    if (isListed) return;
    if (!earlier) totals[paused ? 'verdicts' : 'observed']++;
    if (unsure && (shift ?? !earlier)) totals[shift ? 'unsure_changed' : 'unsure_unchanged']++;
    if (paused && isByRules(event)) this.#countIfRemote(event);
    if (!shift) return;

    totals[paused ? 'changed' : 'refused']++;
    const key = groupKey(shift);
    const group = this.#groups.get(key) ?? { ...shift, list: this.#groups.size, count: 0 };
    if (group.count++ === 0) this.#groups.set(key, group);
    if (this.options.keepChanges !== false) this.#changes.add(group.list, changeOf(event, after, shift, unsure));
  }

  /** In the order of their rules' ids. */
  groups(): Group[] {
    return [...this.#groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, { list, ...group }]) => group);
  }

  /** Oldest first. */
  changes(group: Shift): AsyncIterable<Change> {
    return this.#changes.read(this.#groups.get(groupKey(group))?.list ?? -1);
  }

  close(): void {
    this.#scratch.close();
  }

  #covers({ at, session_id }: Past['event']): boolean {
    const { since, until, sessionId = session_id } = this.options.window ?? {};
    return sessionId === session_id && !(since && new Date(at) < since) && !(until && new Date(at) > until);
  }

  #countIfRemote({ rule_id, remote_rule }: Verdict): void {
    if (rule_id === undefined || !remote_rule) return;
    this.remoteRules.set(rule_id, (this.remoteRules.get(rule_id) ?? 0) + 1);
  }
}

const placeOf = (call: Omit<PairedCall, 'decision'>): string => `${call.session_id}/${call.turn_id}/${callKey(call)}`;

const groupKey = ({ rule, from, to }: Shift): string => `${rule} ${from} ${to}`;
