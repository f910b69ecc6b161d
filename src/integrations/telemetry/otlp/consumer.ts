import type { Consumer } from '../../../journal/consumer.js';
import type { BatchReader, Entry } from '../../../journal/journal.js';
import type { Signal } from './signals.js';

/** Statuses that blame what was sent, so that sending it again could never help. */
const REFUSED_FOR_GOOD: readonly unknown[] = [400, 413, 422];

/** Sends each entry that the journal gains as a span or a log record, at least once. */
export function signalConsumer(
  signal: Signal,
  journal: BatchReader,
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
    start: async () => ({ seq: await journal.headSeq(), state: {} }),
    async *send({ seq: afterSeq }) {
      // Taken once, since a busy journal's end keeps moving.
      const headSeq = await journal.headSeq();
      if (headSeq <= afterSeq) return;
      for await (const batch of journal.readBatches({ afterSeq, beforeSeq: headSeq + 1, events: signal.events })) {
        await deliver(batch);
        yield { seq: batch.at(-1)!.seq, state: {} };
      }
      yield { seq: headSeq, state: {} };
    },
  };
}
