import { merge } from 'rxjs';
import { announce, type Announcing, OUTCOMES, startFeed } from '../../../streams/announcements.js';
import { openFindings } from '../../insights/findings/store/findings.js';
import { counterBy } from '../../integrations/telemetry/metric.js';
import { holdFeed, incidentFeed } from '../../integrations/webhook/feeds.js';
import { poster } from '../../integrations/webhook/post.js';
import { webhookSettings } from '../settings/webhook-settings.js';
import type { FeatureOf } from './feature.js';

export const webhook: FeatureOf = async ({ store, follower, controls, metrics, log }) => {
  const settings = webhookSettings();
  if (!settings) return {};
  const announcing: Announcing = {
    journal: store,
    post: await poster(settings),
    onOutcome: counterBy(metrics, 'webhook_messages_total', 'Tries at the webhook.', 'outcome', OUTCOMES),
    onProblem: (message) => log.error({ event: 'problem', source: 'webhook' }, message),
  };
  // Each has its own queue, so that a flood of incidents delays no hold.
  const feeds = [holdFeed(store, follower, controls), incidentFeed(await openFindings(store), settings.leastSeverity)];
  // Before any call is judged, so that the very first hold is news.
  for (const feed of feeds) await startFeed(feed, announcing);
  return { singletonJob: merge(...feeds.map((feed) => announce(feed, announcing))) };
};
