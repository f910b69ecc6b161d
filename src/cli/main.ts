#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { UserError } from '../errors.js';
import { printable } from './output.js';

/** Each command is loaded only when it is named, so that a quick one does not pay for the daemon's imports. */
const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  run: () => import('./run.js'),
  proxy: () => import('./proxy.js'),
  demo: () => import('./demo.js'),
  replay: () => import('./replay.js'),
  log: () => import('./log.js'),
  verify: () => import('./verify.js'),
  tail: () => import('./tail.js'),
  holds: () => import('./holds.js'),
  halt: () => import('./halt.js'),
  unhalt: () => import('./unhalt.js'),
  keys: () => import('./keys.js'),
  budgets: () => import('./budgets.js'),
  prices: () => import('./prices.js'),
  doctor: () => import('./doctor.js'),
  findings: () => import('./findings.js'),
  report: () => import('./report.js'),
  export: () => import('./export.js'),
  import: () => import('./import.js'),
  policy: () => import('./policy/policy.js'),
  init: () => import('./init.js'),
  exec: () => import('./exec.js'),
};

const { version } = createRequire(import.meta.url)('trueforge-bridge/package.json') as { version: string };

const program = new Command('trueforge-bridge')
  .description('Judges the tool calls of AI agents against your rules, and keeps a record that proves it.')
  .version(version)
  .enablePositionalOptions();

const named = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
for (const [, load] of named.length > 0 ? named : Object.entries(COMMANDS)) program.addCommand((await load()).command);

// A reader such as `head` may close the pipe before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  process.stderr.write(`${error.message.split('\n').map(printable).join('\n')}\n`);
  process.exitCode = 1;
}
