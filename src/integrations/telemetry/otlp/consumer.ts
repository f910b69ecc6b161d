import type { Consumer } from '../../../journal/consumer.js';
import type { Entry, JournalReader } from '../../../journal/journal.js';
import { stringifyJson } from '../../../util/json.js';
import type { Signal } from './signals.js';

const MOST_ENTRIES = 256;
/** Well under what receivers take by default. */
const MOST_BYTES = 2 ** 20;

/** Statuses that blame what was sent, so that sending it again could never help. */
const REFUSED_FOR_GOOD: readonly unknown[] = [400, 413, 422];

const sizeOf = ({ event }: Entry): number => 1024 + ('input' in event ? stringifyJson(event.input ?? null).length : 0);

/** Sends each entry that the journal gains as a span or a log record, at least once. */
export function signalConsumer(
  signal: Signal,
  journal: JournalReader,
  onProblem: (message: string) => void,
): Consumer<object> {
  /** Halving leaves the entry at fault standing alone, and only that one is given up. */
  async function deliver(batch: readonly Entry[]): Promise<void> {
    try {
      await signal.send(batch);
    } catch (error) {
      const { code } = error as { code?: unknown };
      if (!REFUSED_FOR_GOOD.includes(code)) throw error;
      const half = batch.length >> 1;
      if (half === 0)
        return onProblem(`Entry ${batch[0]?.seq} was refused with status ${String(code)}, and is left out.`);
      await deliver(batch.slice(0, half));
      await deliver(batch.slice(half));
    }
  }

  return {
    name: `otlp-${signal.name}`,
    start: async () => ({ seq: (await journal.head())?.seq ?? 0, state: {} }),
    async *send({ seq: afterSeq }) {
      // Taken once, since a busy journal's end keeps moving.
      const headSeq = (await journal.head())?.seq ?? 0;
      if (headSeq <= afterSeq) return;
      const batch: Entry[] = [];
      let bytes = 0;
      for await (const entry of journal.read({ afterSeq, beforeSeq: headSeq + 1, events: signal.events })) {
        bytes += sizeOf(entry);
        if (batch.push(entry) < MOST_ENTRIES && bytes < MOST_BYTES) continue;
        await deliver(batch.splice(0));
        bytes = 0;
        yield { seq: entry.seq, state: {} };
      }
      await deliver(batch);
      yield { seq: headSeq, state: {} };
    },
  };
}
