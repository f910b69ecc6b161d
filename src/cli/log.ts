import { Command, Option } from 'commander';
import { UserError } from '../util/errors.js';
import type { Decision } from '../policy/judgement.js';
import { openJournal } from '../journal/store/open.js';
import { storeLocation } from '../service/settings/environment.js';
import { printJson, printLine } from './terminal/output.js';
import { parseTime } from './options/time-option.js';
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
  if (since && until && since > until) throw new UserError('--since is later than --until. Swap them.');
  const journal = await openJournal(storeLocation(), { create: false });
  try {
    const entries = journal.read({
      events: all ? undefined : ['verdict'],
      sessionId: session,
      tool,
      decision,
      since,
      until,
    });
    let found = false;
    for await (const { event } of entries) {
      found = true;
      await (json ? printJson(event) : printLine(eventLine(event)));
    }
    if (!found && !json) process.stderr.write(`No ${all ? 'events' : 'verdicts'} match.\n`);
  } finally {
    await journal.close();
  }
}

export const command = new Command('log')
  .description('Print every verdict in the journal that matches, oldest first')
  .option('--session <id>', 'only this session')
  .option('--tool <name>', 'only this tool: shell, or mcp__ops__shell for one server')
  .addOption(new Option('--decision <decision>', 'only this decision').choices(['allow', 'deny', 'hold']))
  .option('--since <time>', 'from an ISO time, a UTC day or a span ago, such as 2h', (text) => parseTime(text, 'start'))
  .option('--until <time>', 'up to and including this time or day', (text) => parseTime(text, 'end'))
  .option('--all', 'also the events that are not verdicts')
  .option('--json', 'one JSON object a line')
  .action(log);
