import { concatMap, finalize, ReplaySubject, take } from 'rxjs';
import { identifyAlone } from '../../adapters/mcp/calls/identify.js';
import { type Wrapped, wrapServer } from '../../adapters/mcp/wrapper.js';
import { stderrLog } from '../../integrations/telemetry/stdout-log.js';
import { checkpoints } from '../../service/features/checkpoints.js';
import type { Feature } from '../../service/features/feature.js';
import { findings } from '../../service/features/findings.js';
import { holds } from '../../service/features/holds.js';
import { mcpContext } from '../../service/features/mcp-context.js';
import { recordingRuleSets } from '../../service/features/rule-sets.js';
import { runFeatures } from '../../service/lifecycle.js';
import { openService } from '../../service/open-service.js';
import { storeBeside, storeLocation, variable } from '../../service/settings/environment.js';
import { serviceSettings } from '../../service/settings/run-settings.js';
import { note } from '../terminal/output.js';

/** A key names a lease. That of `holds` is left to a service, which may have a review queue to follow as well. */
const FEATURES = { checkpoints, localHolds: holds, findings };

/** The service with no port: local rules, and the local store. */
export async function wrapLocally(wrapped: Wrapped, sopsDir: string | undefined): Promise<void> {
  if (sopsDir === undefined) note('No rules folder was found, so only the built-in rules apply. Name one with --sops.');
  // A desktop client starts this in a folder of its own choosing, where nobody would look for the journal.
  process.env.BRIDGE_STORE = variable('BRIDGE_STORE') ?? storeBeside(sopsDir) ?? storeLocation();
  const done = new ReplaySubject<void>(1);
  const settings = serviceSettings(true, 'BRIDGE_PORT', 0);
  const { service, upkeep, saveViews } = await openService(settings, sopsDir, { log: stderrLog(), done });
  try {
    const features = new Map<string, Feature>([['upkeep', { background: upkeep }]]);
    for (const [name, featureOf] of Object.entries(FEATURES)) features.set(name, await featureOf(service));
    // Wrappers that share a store are not replicas: each may have rules of its own, so they are not compared.
    features.set('ruleSets', { background: await recordingRuleSets(service) });
    const { context, rules } = await mcpContext(service, identifyAlone);
    const work = rules.pipe(
      take(1),
      concatMap(() => wrapServer(wrapped, context).then(() => context.decider.flush())),
      finalize(() => done.next()),
    );
    await runFeatures(features.set('mcp', { background: rules, work }), service);
    await saveViews();
  } finally {
    await service.store.close();
  }
}
