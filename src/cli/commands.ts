import { Command } from 'commander';

/** Each command is loaded only when it is named, so that a quick one does not pay for the daemon's imports. */
const COMMANDS: Record<string, [summary: string, load: () => Promise<{ command: Command }>]> = {
  serve: ['Run the bridge: the gateways, the model proxy and the console', () => import('./serve.js')],
  run: ["Run only the watcher, which answers TrueForge's approval requests", () => import('./run.js')],
  proxy: ['Run only the model proxy', () => import('./proxy.js')],
  hook: ["Judge a coding agent's tool call", () => import('./hook.js')],
  mcp: ['Judge the calls to a stdio MCP server', () => import('./mcp.js')],
  demo: ['Watch the bridge govern a simulated agent', () => import('./demo.js')],
  replay: ['Judge saved TrueForge events, offline', () => import('./replay.js')],
  log: ['Print past verdicts', () => import('./log.js')],
  verify: ['Check that the journal has not been altered', () => import('./verify.js')],
  tail: ['Follow verdicts as they are made', () => import('./tail.js')],
  holds: ['List, approve or deny the calls that wait for a person', () => import('./holds.js')],
  tools: ['Review MCP tools whose definitions have changed', () => import('./tools.js')],
  halt: ['Stop a session, an agent or everything', () => import('./halt.js')],
  unhalt: ['Lift a halt', () => import('./unhalt.js')],
  keys: ['Manage keys for people, agents and the model proxy', () => import('./keys.js')],
  budgets: ["Limit what the proxy's clients may spend", () => import('./budgets.js')],
  prices: ["Set a model's price", () => import('./prices.js')],
  doctor: ['Check the set-up, and find tools that would run unjudged', () => import('./doctor.js')],
  findings: ['Show incidents and trust scores', () => import('./findings.js')],
  report: ['Summarise decisions, incidents and spend', () => import('./report.js')],
  export: ['Write the journal out, as a backup', () => import('./export.js')],
  import: ['Restore the journal from a backup', () => import('./import.js')],
  archive: ['Move old journal entries to a file', () => import('./archive.js')],
  erase: ['Remove personal data from the journal', () => import('./erase.js')],
  policy: ['Check, test, explain, backtest and draft rules', () => import('./policy/policy.js')],
  init: ['Set up a project, with a first rule', () => import('./init.js')],
  exec: ['Run a command whose models go through the proxy', () => import('./exec.js')],
};

export const COMMAND_NAMES = Object.keys(COMMANDS);

/** Every command. Those that are not `wanted` have only a summary, which is enough to list them. */
export const loadCommands = (wanted: readonly string[]): Promise<Command[]> =>
  Promise.all(
    Object.entries(COMMANDS).map(async ([name, [summary, load]]) =>
      (wanted.includes(name) ? (await load()).command : new Command(name)).summary(summary),
    ),
  );
