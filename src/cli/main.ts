#!/usr/bin/env node
import { loadBundle } from './cached-bundle.js';
import { runHook } from './hook-steps/run.js';
import type * as Services from './services.js';

const [name = '', ...args] = process.argv.slice(2);

// An agent starts `hook` for every call, so it does not wait for the other commands' parser to load.
if (name === 'hook' && !args.includes('--help') && !args.includes('-h')) await runHook(args);
else if (['serve', 'run', 'proxy'].includes(name)) {
  const services = loadBundle<typeof Services>('services');
  services.saveCache();
  await services.exports.runService();
} else await import('./program.js');
