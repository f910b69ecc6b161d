import type { AddressInfo } from 'node:net';
import { merge } from 'rxjs';
import { announce, OUTCOMES, startFeed } from '../../../streams/announcements.js';
import { openFindings } from '../../insights/findings/store/findings.js';
import { counterBy } from '../../integrations/telemetry/metric.js';
import { type Feed, holdFeed, incidentFeed } from '../../integrations/webhook/feeds.js';
import { poster, type Receiver } from '../../integrations/webhook/post.js';
import { urlOf } from '../settings/local-address.js';
import { publicUrl } from '../settings/sign-in-settings.js';
import { groupWebhooks, webhookSettings } from '../settings/webhook-settings.js';
import type { FeatureOf } from './feature.js';

export const webhook: FeatureOf = async ({ store, follower, controls, metrics, log }) => {
  const [general, groups] = [webhookSettings(), groupWebhooks()];
  if (!general && groups.length === 0) return {};
  let consoleUrl = publicUrl();
  const holds = { journal: store, follower, controls, consoleUrl: () => consoleUrl };
  // Each has its own queue, so that neither a flood of incidents nor a receiver that is down delays another's holds.
  const feeds = groups.map((receiver): [Feed, Receiver] => [holdFeed(holds, receiver.group), receiver]);
  if (general)
    feeds.push([holdFeed(holds), general], [incidentFeed(await openFindings(store), store, general), general]);

  const reporting = {
    journal: store,
    onOutcome: counterBy(metrics, 'webhook_messages_total', 'Tries at the webhook.', 'outcome', OUTCOMES),
    onProblem: (message: string) => log.error({ event: 'problem', source: 'webhook' }, message),
  };
  const jobs = [];
  for (const [feed, receiver] of feeds) {
    const announcing = { ...reporting, post: await poster(receiver) };
    // Before any call is judged, so that the very first hold is news.
    await startFeed(feed, announcing);
    jobs.push(announce(feed, announcing));
  }
  return {
    singletonJob: merge(...jobs),
    open: ({ server }) =>
      void server.once('listening', () => {
        const { address, port } = server.address() as AddressInfo;
        consoleUrl ??= urlOf(address, port);
      }),
  };
};
