import { counted } from './text.js';

const WIDTH = 30;
const REDRAW_MS = 100;

/** A progress bar on one line of stderr. */
export class Progress {
  #drawnAt = -Infinity;
  #length = 0;

  constructor(
    private readonly shown: boolean = process.stderr.isTTY === true,
    private readonly describe: (count: number) => string = (count) => counted(count, 'call'),
  ) {}

  /** With no `fraction`, as when a pipe is read, there is only the count. */
  update(count: number, fraction?: number): void {
    if (!this.shown || performance.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = performance.now();
    const done = Math.min(1, fraction ?? 0);
    const bar = `[${'#'.repeat(Math.round(done * WIDTH)).padEnd(WIDTH, '-')}] ${Math.floor(done * 100)}%  `;
    const line = (fraction === undefined ? '' : bar) + this.describe(count);
    process.stderr.write(`\r${line.padEnd(this.#length)}`);
    this.#length = line.length;
  }

  /** Leaves the line empty for what comes next. */
  clear(): void {
    if (this.#length > 0) process.stderr.write(`\r${' '.repeat(this.#length)}\r`);
    this.#length = 0;
  }
}

/** Shows a job that has several parts, each with a bar of its own. */
export async function withProgress<T>(
  job: (onProgress: (part: string, done: number, all: number) => void) => Promise<T>,
): Promise<T> {
  let current = '';
  const progress = new Progress(undefined, () => current);
  try {
    return await job((part, done, all) => {
      current = part;
      progress.update(done, done / all);
    });
  } finally {
    progress.clear();
  }
}
