import { type Detector, MEASURED } from '../detector.js';

export interface Spawning {
  started: number;
  /** The newest sub-agents that have not ended. The main thread's depth is 0. */
  living: { readonly id: string; readonly depth: number }[];
  reported?: true;
}

const MOST_LIVING = 64;

/** A session that starts too many sub-agents, or nests them too deep. */
export const spawnBudgetBreach: Detector<Spawning> = {
  initial: () => ({ started: 0, living: [] }),
  see(state, { thread, evidence }, { limits }) {
    if (!thread || state.reported) return undefined;
    state.living = state.living.filter(({ id }) => id !== thread.thread_id).slice(1 - MOST_LIVING);
    if (thread.status === 'ended') return undefined;

    const depth = 1 + (state.living.find(({ id }) => id === thread.parent_thread_id)?.depth ?? 0);
    state.living.push({ id: thread.thread_id, depth });
    if (++state.started <= limits.sub_agents && depth <= limits.depth) return undefined;
    state.reported = true;
    const description =
      depth > limits.depth
        ? `Sub-agents are nested ${depth} deep, and the limit is ${limits.depth}.`
        : `The session has started ${state.started} sub-agents, and the limit is ${limits.sub_agents}.`;
    return { severity: 'HIGH', ...MEASURED, description, evidence: [evidence] };
  },
};
