import type { Stamp } from './control-events.js';

/** What one model message took. `input` includes cached tokens. */
export interface Tokens {
  readonly input: number;
  readonly output: number;
}

/** Something that a TrueForge session did apart from calling a tool. It is recorded once for its source event. */
export interface Activity {
  readonly at: string;
  readonly session_id: string;
  readonly turn_id: string;
  readonly thread_id: string;
  readonly source_event_id: string;
  readonly agent: string | null;
  readonly member?: string;
}

/** A sub-agent began or ended. The main thread `ended` when its turn was over while sub-agents were not. */
export interface Thread extends Activity {
  readonly event: 'thread';
  readonly status: 'started' | 'ended';
  readonly parent_thread_id?: string;
  /** By TrueForge's clock, like a call's `proposed_at`. */
  readonly happened_at: string;
}

/** A model message with no call. One with calls has its tokens on the last of them, which saves an entry. */
export interface Usage extends Activity {
  readonly event: 'usage';
  readonly tokens: Tokens;
}

/** A person's message that showed signs of injection, by name: its text is not kept. */
export interface SuspectPrompt extends Activity {
  readonly event: 'suspect_prompt';
  readonly injection: readonly string[];
}

/** A service that the bridge depends on could not be reached, or can be again. */
export interface Outage {
  readonly event: 'outage';
  readonly at: string;
  readonly dependency: string;
  readonly over: boolean;
  readonly message?: string;
}

/** Hears how each try at a dependency went. With no `problem`, it was reached. */
export type OnReach = (dependency: string, problem?: string) => void;

export interface IncidentResolved extends Stamp {
  readonly event: 'incident_resolved';
  readonly incident_id: string;
  readonly note: string;
}

export const TIERS = ['JUNIOR', 'SENIOR', 'STAFF', 'PRINCIPAL'] as const;
export type Tier = (typeof TIERS)[number];

export interface TierSet extends Stamp {
  readonly event: 'tier_set';
  readonly session_id: string;
  readonly tier: Tier;
}

/** New values for some of the detectors' limits. They are history too, or a rebuild would find other things. */
export interface LimitsSet extends Stamp {
  readonly event: 'limits_set';
  readonly limits: Readonly<Record<string, number>>;
}

/** Tells a quiet journal the time, so that idle sessions end. */
export interface Clock {
  readonly event: 'clock';
  readonly at: string;
}

export type SessionActivity = Thread | Usage | SuspectPrompt;

export type ActivityEvent = SessionActivity | Outage | IncidentResolved | TierSet | LimitsSet | Clock;
