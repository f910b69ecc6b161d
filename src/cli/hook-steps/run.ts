// An agent runs the call if its hook exits with 1, or outlasts its time limit. So each failure here exits with 2, in time.
import { connectionIn, DecisionClient } from '../../adapters/agents/client.js';
import { type CodingAgent, parseHookEvent, readHookEvent } from '../../adapters/agents/hooks/events.js';
import { DEFAULT_WAIT_SECONDS, failureText, replyTo } from '../../adapters/agents/hooks/replies.js';
import { messageOf, UserError } from '../../util/errors.js';
import { stringifyJson } from '../../util/json.js';
import { loadBundle } from '../cached-bundle.js';
import type * as Local from './local.js';

// `import` would load the streams that these modules export, and `process.stdout` would too.
const { existsSync, readSync, writeSync } = process.getBuiltinModule('node:fs');
const path = process.getBuiltinModule('node:path');
const { parseArgs } = process.getBuiltinModule('node:util');

const MAX_EVENT_BYTES = 64 * 2 ** 20;
/** Beyond the wait for a hold. It is a little more than the client gives the service. */
const SPARE_SECONDS = 17;
const PIPE_RETRY_MS = 2;

/** A pipe that its other end has made non-blocking can be empty, or full, for a moment. */
async function whenReady(transfer: () => number): Promise<number> {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // Windows ends a pipe with an error.
      if (code === 'EOF') return 0;
      if (code !== 'EAGAIN') throw error;
      await new Promise((resolve) => setTimeout(resolve, PIPE_RETRY_MS));
    }
  }
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  for (let size = 0; size <= MAX_EVENT_BYTES;) {
    const chunk = Buffer.allocUnsafe(2 ** 16);
    const length = await whenReady(() => readSync(0, chunk));
    if (length === 0) return Buffer.concat(chunks).toString();
    chunks.push(chunk.subarray(0, length));
    size += length;
  }
  throw new UserError(`The hook's event is over ${MAX_EVENT_BYTES / 2 ** 20} MB.`);
}

async function print(text: string): Promise<void> {
  const bytes = Buffer.from(`${text}\n`);
  for (let sent = 0; sent < bytes.length;) sent += await whenReady(() => writeSync(1, bytes, sent));
}

function optionsIn(args: string[]): { sops?: string; connected?: boolean; waitSeconds: number } {
  const options = { sops: { type: 'string' }, connected: { type: 'boolean' }, wait: { type: 'string' } } as const;
  const { wait = String(DEFAULT_WAIT_SECONDS), ...rest } = parseArgs({ args, options }).values;
  if (!/^\d{1,5}$/.test(wait)) throw new UserError('--wait must be a whole number of seconds, under 100000.');
  return { ...rest, waitSeconds: Number(wait) };
}

function checkoutOf(folder: string): string | undefined {
  if (existsSync(path.join(folder, '.git'))) return folder;
  return path.dirname(folder) === folder ? undefined : checkoutOf(path.dirname(folder));
}

/** Claude Code starts its hooks wherever the last `cd` led. Codex takes them from the top of the checkout that it is in. */
function projectOf(agent: CodingAgent): string {
  if (agent === 'claude-code') return process.env.CLAUDE_PROJECT_DIR || process.cwd();
  return (agent === 'codex' && checkoutOf(process.cwd())) || process.cwd();
}

export async function runHook(args: string[]): Promise<never> {
  let hasRun = false;
  const fail = (error: unknown): never => {
    const cause = messageOf(error);
    try {
      writeSync(2, `${hasRun ? `The call's outcome was not recorded. ${cause}` : failureText(cause)}\n`);
    } finally {
      // After a call, 2 would hide its result from the model, which might then run it again.
      process.exit(hasRun ? 1 : 2);
    }
  };
  process.on('uncaughtException', fail);

  try {
    const text = await readStdin();
    const event = readHookEvent(parseHookEvent(text), projectOf);
    hasRun = event.outcome !== undefined;
    const { sops, connected, waitSeconds } = optionsIn(args);
    const limit = waitSeconds + SPARE_SECONDS;
    setTimeout(() => fail(`The hook did not finish within ${limit} s.`), limit * 1000);

    const connection = connectionIn(process.env);
    let reply: object | undefined;
    if (connection) {
      const client = new DecisionClient(connection, { stringify: stringifyJson });
      if (event.outcome) await client.report(event.outcome);
      else reply = replyTo(event.agent, await client.decideAndWait(event.request, { waitMs: waitSeconds * 1000 }));
    } else if (connected) {
      throw new UserError('This hook is set up with --connected, so BRIDGE_URL and BRIDGE_AGENT_KEY must be set.');
    } else {
      const local = loadBundle<typeof Local>('local-hook');
      reply = await local.exports.answerLocally(text, projectOf(event.agent), sops);
      // Only judging a call compiles the rules' code.
      if (!hasRun) local.saveCache();
    }
    if (reply) await print(JSON.stringify(reply));
  } catch (error) {
    fail(error);
  }
  process.exit(0);
}
