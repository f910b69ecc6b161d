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
export type Memory = Readonly<{
  limits: Shelf<Limits>;
  sessions: Shelf<Session>;
  trust: Shelf<TrustScore>;
  /** Each agent's calls in a session, and each workspace's input in a request. */
  calls: Shelf<Sample>;
  inputs: Shelf<Sample>;
  runs: Shelf<Tally>;
  /** When each thing was reported that both the proxy and the daemon may see. */
  reported: Shelf<number>;
  /** The id of the open incident about each dependency or filter. */
  troubles: Shelf<string>;
}>;

export const emptyMemory = ({ saved }: { saved: boolean }): Memory => ({
  limits: new Shelf(1, saved),
  sessions: new Shelf(10_000, saved),
  trust: new Shelf(100_000, saved),
  calls: new Shelf(1000, saved),
  inputs: new Shelf(1000, saved),
  runs: new Shelf(10_000, saved),
  reported: new Shelf(1000, saved),
  troubles: new Shelf(1000, saved),
});

export const limitsIn = (memory: Memory): Limits => memory.limits.peek('') ?? DEFAULT_LIMITS;
