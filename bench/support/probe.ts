// Loaded into each subject, so that a benchmark can ask it about itself.
import { readFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';

const inspector = new Session();

/** Linux says how long the main thread itself has run, which other work on the machine does not add to. */
const clocks = (): Stall => ({
  cpuMs: parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8')) / 1e6,
  wallMs: performance.now(),
});

export interface Stall {
  cpuMs: number;
  wallMs: number;
}

let longest: Stall | undefined;

/** The longest gap between two turns of the event loop since this was last asked. */
function longestStall(): Promise<Stall> {
  const found = longest;
  longest = { cpuMs: 0, wallMs: 0 };
  if (found) return Promise.resolve(found);
  let last = clocks();
  setInterval(() => {
    const now = clocks();
    for (const clock of ['cpuMs', 'wallMs'] as const)
      longest![clock] = Math.max(longest![clock], now[clock] - last[clock]);
    last = now;
  }, 1);
  return Promise.resolve(longest);
}

const QUESTIONS = {
  longestStall,
  usage: () => Promise.resolve(process.resourceUsage()),
  /** What is resident, and then what is left of the heap after a full collection. */
  memory() {
    const rss = process.memoryUsage.rss();
    gc!();
    return Promise.resolve({ rss, liveHeap: process.memoryUsage().heapUsed });
  },
  async startProfile() {
    inspector.connect();
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.start');
    return true;
  },
  stopProfile: async () => (await inspector.post('Profiler.stop')).profile,
};

export type Question = keyof typeof QUESTIONS;
export type Answer<Asked extends Question> = Awaited<ReturnType<(typeof QUESTIONS)[Asked]>>;

process.on('message', (question: Question) => void QUESTIONS[question]().then((answer) => process.send?.(answer)));
// A benchmark that dies leaves no subject behind.
process.on('disconnect', () => process.exit());
