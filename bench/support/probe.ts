// Loaded into each subject, so that a benchmark can ask it about itself.
import { Session } from 'node:inspector/promises';

const inspector = new Session();

const QUESTIONS = {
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
