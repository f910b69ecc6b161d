import { Command, Option } from 'commander';
import { actorName } from '../journal/control-events.js';
import { scopeName } from '../core/holds/halts.js';
import { UserError } from '../util/errors.js';
import { controls, notBlank, reasonOption } from './access/controls-access.js';
import { printJson, say } from './terminal/output.js';
import { printRows } from './terminal/rows.js';

export interface HaltOptions {
  session?: string;
  agent?: string;
  reason?: string;
  json?: boolean;
}

export const haltCommand = (name: string): Command =>
  new Command(name)
    .addOption(new Option('--session <id>', 'only this session').argParser(notBlank).conflicts('agent'))
    .option('--agent <name>', "only this agent's sessions", notBlank)
    .addOption(reasonOption())
    .option('--json', 'print one JSON object per line');

async function listHalts(json: boolean | undefined): Promise<void> {
  await printRows(await controls().halts(), {
    json,
    empty: 'Nothing is halted.',
    head: ['HALTED', 'SINCE', 'BY', 'REASON'],
    cells: (halt) => [scopeName(halt), halt.at, actorName(halt.by), halt.reason],
  });
}

async function halt({ list, session, agent, reason, json }: HaltOptions & { list?: boolean }): Promise<void> {
  if (list) return listHalts(json);
  const recorded = await controls().change('halt', { session_id: session, agent }, reason);
  if (json) await printJson(recorded);
  if (recorded.warning) throw new UserError(recorded.warning);
  if (json) return;
  const scope = session ? ' and the same --session' : agent ? ' and the same --agent' : '';
  await say(`Halted ${scopeName(recorded)}. Calls are denied until you lift the halt with "unhalt"${scope}.`);
}

export const command = haltCommand('halt')
  .description('The emergency stop: deny every call of one session, one agent, or everything')
  .addOption(new Option('--list', 'show what is halted, and change nothing').conflicts(['session', 'agent', 'reason']))
  .action(halt);
