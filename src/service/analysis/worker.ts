// The entry of the thread that analyses large calls. Whatever it throws ends the thread, and denies that call.
import { parentPort } from 'node:worker_threads';
import { analyse } from '../../core/analysis/analyse.js';
import { compilePolicy } from '../../policy/compile.js';
import type { Policy } from '../../policy/policy.js';
import { fromPortable } from '../../policy/portable.js';
import { type Job, packAnalysis, unpackCall } from './messages.js';

let policy: Policy;

parentPort!.on('message', ({ rules, call, context }: Job) => {
  if (rules) policy = compilePolicy(fromPortable(rules));
  parentPort!.postMessage(packAnalysis(analyse(policy, unpackCall(call), context)));
});
