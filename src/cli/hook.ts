import { Command } from 'commander';
import { DEFAULT_WAIT_SECONDS } from '../adapters/agents/hooks/replies.js';
import { runHook } from './hook-steps/run.js';
import { sopsOption } from './options/sops-option.js';

/** `runHook` reads the options itself, since a mistake in them must block the call too. */
export const command = new Command('hook')
  .description('Judge one tool call from stdin. Claude Code, Codex and Gemini CLI run this as their hook')
  .addOption(sopsOption())
  .option('--connected', 'block every call unless BRIDGE_URL and BRIDGE_AGENT_KEY are set')
  .option('--wait <seconds>', `when connected, wait this long for an approver (default: ${DEFAULT_WAIT_SECONDS})`)
  .action(() => runHook(process.argv.slice(process.argv.indexOf('hook') + 1)));
