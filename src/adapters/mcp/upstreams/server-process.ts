import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { stringifyJson } from '../../../util/json.js';
import type { StdioServerConfig } from '../config.js';
import { readLines } from '../protocol/lines.js';
import { idOfLongLine, isLongResponse, type LongLine } from '../protocol/long-line.js';
import { type Json, type Message, serverMessages } from '../protocol/messages.js';
import { type Failure, tooLong } from './upstream.js';

/** How long a server gets to end, once its stdin is closed and again after SIGTERM. */
const GRACE_MS = 750;
const MOST_LOGGED = 16 * 1024;

export interface ProcessOptions {
  readonly config: StdioServerConfig;
  readonly maxBytes: number;
  /** Takes each line of the server's stderr, of its stdout that is no message, and word of an end that was not asked for. */
  readonly onLog: (line: string) => void;
}

export interface ProcessEvents {
  onMessage(message: Message): void;
  /** The response with this id cannot be passed on. */
  onUnreadable(id: unknown, failure: Failure): void;
  /** Nothing that was sent will be answered. It is called once. */
  onEnd(failure: Failure): void;
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Why a server cannot be started there. `spawn` would blame the command. */
export const faultInFolder = ({ cwd }: StdioServerConfig): Failure | undefined =>
  cwd === undefined || isFolder(cwd)
    ? undefined
    : { problem: 'cannot be started, as its "cwd" is not a folder', mayHaveRun: false };

/** The command is not quoted, since it may hold a key. */
function whyNotStarted({ command }: StdioServerConfig, code: string | undefined): string {
  if (code !== 'ENOENT') return `cannot be started (${code}). Check its command`;
  const fix = /\s/.test(command) ? 'Put its arguments in "args"' : 'Give its full path';
  return `cannot be started, as its command was not found. ${fix}`;
}

/** One run of a stdio server. */
export class ServerProcess {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #closed: Promise<unknown>;
  #events: ProcessEvents | undefined;

  constructor({ config, maxBytes, onLog }: ProcessOptions, events: ProcessEvents) {
    this.#events = events;
    // In a group of its own, so that what a launcher such as npx starts ends with it.
    const child = (this.#child = spawn(config.command, config.args, {
      cwd: config.cwd,
      env: config.env,
      detached: true,
    }));
    this.#closed = new Promise((resolve) => child.on('close', resolve));
    child.stdin.on('error', () => undefined);
    child.on('exit', () => this.#signal('SIGKILL'));
    child.on('error', ({ code }: NodeJS.ErrnoException) => {
      const problem = whyNotStarted(config, code);
      onLog(`The MCP server ${problem}.`);
      this.#end({ problem, mayHaveRun: false });
    });
    child.on('close', (code, signal) => {
      const ended = `ended with ${signal ?? `exit code ${code}`}`;
      if (this.#events) onLog(`The MCP server ${ended}.`);
      this.#end({ problem: `${ended} before it answered. The gateway's log has its output`, mayHaveRun: true });
    });
    readLines(child.stderr, MOST_LOGGED, (line) => Buffer.isBuffer(line) && onLog(line.toString()));
    readLines(child.stdout, maxBytes, (line) => {
      if (!Buffer.isBuffer(line)) return this.#onLongLine(line, tooLong(maxBytes));
      const text = line.toString().trim();
      const messages = serverMessages(text);
      if (messages.length === 0) onLog(text.slice(0, MOST_LOGGED));
      for (const message of messages) this.#events?.onMessage(message);
    });
  }

  /** Always written anew: a line break or carriage return between a client's tokens would start another message. */
  write(json: Json): void {
    const { stdin } = this.#child;
    if (!stdin.writableCorked) {
      stdin.cork();
      process.nextTick(() => stdin.uncork());
    }
    stdin.write(`${stringifyJson(json)}\n`);
  }

  async stop(problem = 'was stopped before it answered'): Promise<void> {
    this.#end({ problem, mayHaveRun: true });
    this.#child.stdin.end();
    const timers = [
      setTimeout(() => this.#signal('SIGTERM'), GRACE_MS),
      setTimeout(() => {
        this.#signal('SIGKILL');
        // A process that has left the group may still hold these.
        for (const stream of [this.#child.stdout, this.#child.stderr]) stream.destroy();
      }, 2 * GRACE_MS),
    ];
    await this.#closed;
    timers.forEach(clearTimeout);
  }

  #onLongLine(line: LongLine, failure: Failure): void {
    const id = isLongResponse(line) ? idOfLongLine(line) : undefined;
    // If nothing shows which request it is about, all of them must fail, or one would wait for ever.
    if (id === undefined) void this.stop(failure.problem);
    else this.#events?.onUnreadable(id, failure);
  }

  #end(failure: Failure): void {
    const events = this.#events;
    this.#events = undefined;
    events?.onEnd(failure);
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child.pid) process.kill(-this.#child.pid, signal);
    } catch {
      // The group has ended.
    }
  }
}
