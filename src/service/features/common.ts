import { agents } from './agents.js';
import { chainScan, checkpoints } from './checkpoints.js';
import { webConsole } from './console.js';
import type { FeatureOf } from './feature.js';
import { findings } from './findings.js';
import { holds } from './holds.js';
import { hookEvents } from './hook-events.js';
import { metrics } from './metrics.js';
import { otlp } from './otlp.js';
import { pinnedTools } from './pins.js';
import { reports } from './reports.js';
import { retention } from './retention.js';
import { ruleSets } from './rule-sets.js';
import { signIn } from './sign-in.js';
import { sessions } from './sessions.js';
import { spend } from './spend.js';
import { verdicts } from './verdicts.js';
import { webhook } from './webhook.js';

/** What `serve`, `run` and `proxy` all have. A key also names the lease of its feature's singleton job. */
export const COMMON_FEATURES: Readonly<Record<string, FeatureOf>> = {
  // First, so that a loss is known before anything else starts.
  checkpoints,
  chainScan,
  ruleSets,
  holds,
  agents,
  pinnedTools,
  verdicts,
  sessions,
  spend,
  findings,
  reports,
  retention,
  metrics,
  webConsole,
  signIn,
  webhook,
  hookEvents,
  otlp,
};
