import { command as proxy } from './proxy.js';
import { runProgram } from './run-program.js';
import { command as run } from './run.js';
import { command as serve } from './serve.js';

/** The long-running commands, which need nearly all of the code, and so have a bundle of their own. */
export const runService = (): Promise<void> => runProgram([serve, run, proxy]);
