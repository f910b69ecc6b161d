import { Argument, Command, Option } from 'commander';
import { INCIDENT_TYPES, SEVERITIES } from '../insights/findings/finding.js';
import { type Incident, STATUSES } from '../insights/findings/incident.js';
import { parseLimits } from '../insights/findings/limits.js';
import { MAX_NOTE_LENGTH, resolveIncident, setTier, tierOf } from '../insights/findings/store/commands.js';
import type { IncidentFilter } from '../insights/findings/store/findings.js';
import { clearTables, tablesOf } from '../insights/findings/store/tables.js';
import { type Tier, TIERS } from '../journal/activity-events.js';
import { UserError } from '../util/errors.js';
import { notBlank } from './access/controls-access.js';
import { findingsIn } from './access/findings-access.js';
import { stamp, withStore } from './access/store.js';
import { withPeriod } from './options/time-option.js';
import { note, printJson, say } from './terminal/output.js';
import { printRows } from './terminal/rows.js';
import { counted, number } from './terminal/text.js';

interface Output {
  readonly json?: boolean;
}

const subcommand = (name: string, description: string): Command =>
  new Command(name).description(description).option('--json', 'print one JSON object per line');

function printIncident(incident: Incident, { json }: Output): Promise<void> {
  if (json) return printJson(incident);
  const { created_at, incident_id, severity, anomaly_type, session_id, member, resolution_status, resolution_note } =
    incident;
  const heading = [created_at, incident_id, severity, anomaly_type, resolution_status, session_id, member];
  return say(
    heading.filter(Boolean).join('  '),
    `  ${incident.description}`,
    resolution_note !== null && `  Note: ${resolution_note}`,
  );
}

const list = withPeriod(subcommand('list', 'Print incidents, oldest first'))
  .addOption(new Option('--type <type>', 'only this type').choices(INCIDENT_TYPES))
  .addOption(new Option('--status <status>', 'only this status').choices(STATUSES))
  .addOption(new Option('--severity <severity>', 'only this severity').choices(SEVERITIES))
  .option('--session <id>', 'only this session')
  .action((options: IncidentFilter & Output) =>
    withStore(async (store) => {
      let found = false;
      for await (const incident of (await findingsIn(store)).incidents(options)) {
        found = true;
        await printIncident(incident, options);
      }
      if (!found && !options.json) note('No incidents match.');
    }),
  );

const resolve = subcommand('resolve', 'Close an incident, with a note')
  .argument('<id>', "the incident's id")
  .requiredOption('--note <text>', 'what was found or done', notBlank)
  .action((id: string, options: Output & { note: string }) => {
    if (options.note.length > MAX_NOTE_LENGTH)
      throw new UserError(`--note is over ${MAX_NOTE_LENGTH} characters. Shorten it.`);
    return withStore(async (store) =>
      printIncident(await resolveIncident(store, await findingsIn(store), id, options.note, stamp().by), options),
    );
  });

const trust = subcommand('trust', "Show each member's trust score, lowest first").action(({ json }: Output) =>
  withStore(async (store) =>
    printRows(await (await findingsIn(store)).trustScores(), {
      json,
      empty: 'There are no trust scores yet, because no session has a known member.',
      head: ['MEMBER', 'SCORE', 'INCIDENTS', 'CLEAN SESSIONS'],
      cells: (score) => [
        score.userId,
        score.currentScore.toFixed(1),
        number(score.anomalyCount),
        number(score.cleanSessions),
      ],
    }),
  ),
);

const tier = subcommand('tier', "Show or set a session's budget tier, which is only a label")
  .argument('<session>', "the session's id", notBlank)
  .addArgument(new Argument('[tier]').choices(TIERS))
  .action((session_id: string, tier: Tier | undefined, { json }: Output) =>
    withStore(async (store) => {
      const label = await (tier ? setTier(store, { session_id, tier }, stamp().by) : tierOf(store, session_id));
      await (json ? printJson(label) : say(label.tier));
    }),
  );

const limits = subcommand('limits', 'Show or change the thresholds at which findings are raised')
  .argument('[pairs...]', 'name=value, such as session_usd=5')
  .action((pairs: string[], { json }: Output) => {
    const changes = parseLimits(pairs);
    return withStore(async (store) => {
      if (pairs.length > 0) await store.append([{ event: 'limits_set', limits: changes, ...stamp() }]);
      const all = await (await findingsIn(store)).limits();
      await (json ? printJson(all) : say(...Object.entries(all).map((pair) => pair.join('='))));
    }, pairs.length > 0);
  });

const rebuild = subcommand('rebuild', 'Recompute incidents, trust scores and wasted tokens from the whole journal')
  .option('--progress', 'show the progress bar even if stderr is not a terminal')
  .option('--no-progress', 'never show it')
  .action(({ json, progress }: Output & { progress?: boolean }) =>
    withStore(async (store) => {
      await clearTables(await tablesOf(store));
      const findings = await findingsIn(store, progress);
      const entries = await findings.seq();
      const incidents = (await findings.list({}, { page: 1, limit: 1 })).meta.total;
      await (json
        ? printJson({ entries, incidents })
        : say(`${counted(incidents, 'incident')} up to entry ${number(entries)}.`));
    }),
  );

export const command = new Command('findings')
  .description('Show incidents and trust scores. The bridge need not be running')
  .addCommand(list, { isDefault: true });
for (const each of [resolve, trust, tier, limits, rebuild]) command.addCommand(each);
