import type { DetectorStates } from './detectors/index.js';
import { DEFAULT_LIMITS, type Limits } from './limits.js';
import type { Sample } from './median.js';
import { Shelf } from './shelf.js';
import type { Tally } from './tally.js';
import type { TrustScore } from './trust.js';

/** A session that has not ended. */
export interface Session {
  lastAt: number;
  member: string | null;
  agent: string | null;
  workspace: string | null;
  clean: boolean;
  readonly detectors: DetectorStates;
}

/** All that findings remember of the journal. */
export const emptyMemory = ({ saved }: { saved: boolean }) => ({
  limits: new Shelf<Limits>(1, saved),
  sessions: new Shelf<Session>(10_000, saved),
  trust: new Shelf<TrustScore>(100_000, saved),
  /** Each agent's calls in a session, and each workspace's input in a request. */
  calls: new Shelf<Sample>(1000, saved),
  inputs: new Shelf<Sample>(1000, saved),
  runs: new Shelf<Tally>(10_000, saved),
  /** When each thing was reported that both the proxy and the daemon may see. */
  reported: new Shelf<number>(1000, saved),
  /** The id of the open incident about each dependency or filter. */
  troubles: new Shelf<string>(1000, saved),
});

export type Memory = ReturnType<typeof emptyMemory>;

export const limitsIn = (memory: Memory): Limits => memory.limits.peek('') ?? DEFAULT_LIMITS;
