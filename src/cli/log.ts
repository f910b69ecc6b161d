import { Command, Option } from 'commander';
import type { EntryFilter } from '../journal/journal.js';
import type { Decision } from '../policy/judgement.js';
import { withStore } from './access/store.js';
import { withPeriod } from './options/time-option.js';
import { note, printJson, printLine } from './terminal/output.js';
import { eventLine } from './terminal/verdict-line.js';

interface LogOptions {
  session?: string;
  tool?: string;
  decision?: Decision;
  since?: Date;
  until?: Date;
  all?: boolean;
  json?: boolean;
}

async function log({ session, tool, decision, since, until, all, json }: LogOptions): Promise<void> {
  // A program that reads the JSON is promised verdicts alone.
  const events: EntryFilter['events'] = json ? ['verdict'] : ['verdict', 'alert'];
  const filter = { events: all ? undefined : events, sessionId: session, tool, decision, since, until };
  await withStore(async (store) => {
    let found = false;
    for await (const { event } of store.read(filter)) {
      found = true;
      await (json ? printJson(event) : printLine(eventLine(event)));
    }
    if (!found && !json) note(`No ${all ? 'events' : 'verdicts'} match.`);
  });
}

export const command = withPeriod(new Command('log'))
  .description('Print past verdicts and alerts, oldest first')
  .option('--session <id>', 'only this session')
  .option('--tool <name>', 'only this tool: shell, or mcp__ops__shell for one server')
  .addOption(new Option('--decision <decision>', 'only this decision').choices(['allow', 'deny', 'hold']))
  .option('--all', 'also print the events that are not verdicts')
  .option('--json', 'print one JSON object per line')
  .action(log);
