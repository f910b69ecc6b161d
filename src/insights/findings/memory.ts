import type { DetectorStates } from './detectors/index.js';
import { DEFAULT_LIMITS, type DetectorLimits } from './limits.js';
import type { Sample } from './median.js';
import { BoundedTable } from './bounded-table.js';
import type { RunningTotal } from './tally.js';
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
  limits: BoundedTable<DetectorLimits>;
  sessions: BoundedTable<Session>;
  trust: BoundedTable<TrustScore>;
  /** Each agent's calls in a session, and each workspace's input in a request. */
  calls: BoundedTable<Sample>;
  inputs: BoundedTable<Sample>;
  runs: BoundedTable<RunningTotal>;
  /** When each thing was reported that both the proxy and the daemon may see. */
  reported: BoundedTable<number>;
  /** The id of the open incident about each dependency or filter. */
  troubles: BoundedTable<string>;
}>;

export const emptyMemory = ({ saved }: { saved: boolean }): Memory => ({
  limits: new BoundedTable(1, saved),
  sessions: new BoundedTable(10_000, saved),
  trust: new BoundedTable(100_000, saved),
  calls: new BoundedTable(1000, saved),
  inputs: new BoundedTable(1000, saved),
  runs: new BoundedTable(10_000, saved),
  reported: new BoundedTable(1000, saved),
  troubles: new BoundedTable(1000, saved),
});

export const limitsIn = (memory: Memory): DetectorLimits => memory.limits.peek('') ?? DEFAULT_LIMITS;
