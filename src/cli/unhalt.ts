import { scopeName } from '../core/holds/halts.js';
import { controls } from './access/controls-access.js';
import { haltCommand, type HaltOptions } from './halt.js';
import { printJson, say } from './terminal/output.js';

async function unhalt({ session, agent, reason, json }: HaltOptions): Promise<void> {
  const recorded = await controls().change('unhalt', { session_id: session, agent }, reason);
  if (json) return printJson(recorded);
  const left = (await controls().halts()).map(scopeName).join(', ');
  await say(`Lifted the halt on ${scopeName(recorded)}.${left && ` Still halted: ${left}.`}`);
}

export const command = haltCommand('unhalt')
  .description('Lift a halt. Give the same --session or --agent that "halt" was given')
  .action(unhalt);
