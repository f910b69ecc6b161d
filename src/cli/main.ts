#!/usr/bin/env node
import { runHook } from './hook-steps/run.js';

const [name, ...args] = process.argv.slice(2);

// An agent starts `hook` for every call, so it does not wait for the other commands' parser to load.
if (name === 'hook' && !args.includes('--help') && !args.includes('-h')) await runHook(args);
else await import('./program.js');
