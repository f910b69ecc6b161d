import { createRequire } from 'node:module';
import { Command } from 'commander';
import { UserError } from '../util/errors.js';
import { note } from './terminal/output.js';

/** Runs the one of these commands that the arguments name. */
export async function runProgram(commands: readonly Command[]): Promise<void> {
  const { version } = createRequire(import.meta.url)('trueforge-bridge/package.json') as { version: string };

  const program = new Command('trueforge-bridge')
    .description('Judges the tool calls of AI agents against your rules, and keeps a record that proves it.')
    .version(version)
    .enablePositionalOptions();

  for (const command of commands) program.addCommand(command);

  // A reader such as `head` may close the pipe before the output ends.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });

  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    error.message.split('\n').forEach(note);
    process.exitCode = 1;
  }
}
