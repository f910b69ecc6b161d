import { COMMAND_NAMES, loadCommands } from './commands.js';
import { runProgram } from './run-program.js';

const named = process.argv.slice(2).find((word) => COMMAND_NAMES.includes(word));
await runProgram(await loadCommands(named ? [named] : []));
