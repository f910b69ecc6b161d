import { createContext, Script } from 'node:vm';
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../../util/errors.js';
import type { FilterContext, FilterObjection } from './context.js';
import { evaluate, type Host } from './evaluate.js';
import { READ_ERRORS, readReferenced, wordsIn } from './referenced-files.js';
import type { CompiledModule } from './webassembly.js';

const MAX_LOG_LINES = 20;

export interface Sandbox {
  /** For each filter. */
  readonly deadlineMs: number;
  /** The folder that `read_referenced_file` may read from. With none, it reads nothing. */
  readonly root?: string;
}

export interface Job {
  readonly filters: readonly { readonly name: string; readonly module: CompiledModule }[];
  /** As JSON. */
  readonly context: string;
}

export interface Outcome {
  objection?: FilterObjection;
  readonly logs: { readonly filter: string; readonly text: string }[];
}

const { deadlineMs, root } = workerData as Sandbox;

// A script's timeout is the one thing that stops an endless loop and leaves the thread fit for the next job.
const scope = createContext();
const callWork = new Script('work()');

function withinDeadline<Result>(work: () => Result): Result {
  scope.work = work;
  return callWork.runInContext(scope, { timeout: deadlineMs }) as Result;
}

const causeOf = (error: unknown): string =>
  (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
    ? `it ran for over ${deadlineMs} ms`
    : messageOf(error);

/** The first block or failure ends it. A re-ask does not, as a later filter may block. */
function run({ filters, context }: Job): Outcome {
  const outcome: Outcome = { logs: [] };
  const bytes = Buffer.from(context);
  let named: Set<string> | undefined;
  const readFile: Host['readFile'] = (path) => {
    if (root === undefined) return READ_ERRORS.refused;
    named ??= wordsIn((JSON.parse(context) as FilterContext).tool_calls.map((call) => call.arguments));
    return readReferenced(root, named, path);
  };

  for (const { name: filter, module } of filters) {
    let lines = 0;
    const log: Host['log'] = (text) => void (lines++ < MAX_LOG_LINES && outcome.logs.push({ filter, text: text() }));
    try {
      const objection = withinDeadline(() => evaluate(module, bytes, { log, readFile }));
      if (objection?.effect === 'block') return { ...outcome, objection: { ...objection, filter } };
      outcome.objection ??= objection && { ...objection, filter };
    } catch (error) {
      return { ...outcome, objection: { effect: 'failed', filter, reason: causeOf(error) } };
    }
  }
  return outcome;
}

parentPort!.on('message', (job: Job) => parentPort!.postMessage(run(job)));
