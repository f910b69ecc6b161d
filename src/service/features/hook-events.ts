import { flushHookEvents, reportHookEvents } from '../../../streams/hook-events.js';
import type { FeatureOf } from './feature.js';

export const hookEvents: FeatureOf = ({ settings: { controlPlane }, journal, onProblem }) => {
  if (!controlPlane) return {};
  const reporting = { journal, controlPlane, onProblem };
  return { singletonJob: reportHookEvents(reporting), flush: () => flushHookEvents(reporting) };
};
