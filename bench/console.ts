// How smooth the console's live view stays, in Chromium, while verdicts pour into the journal that its daemon follows.
import { setTimeout as sleep } from 'node:timers/promises';
import { openStage } from '../src/cli/demo-steps/stage.js';
import type { JournalEvent } from '../src/journal/events.js';
import { openJournal } from '../src/journal/store/open.js';
import { launchChromium } from './support/chromium.js';
import { history } from './support/large-journal.js';

const SECONDS = Number(process.env.BENCH_SECONDS ?? 10);
const RATES = [0, 100, 1000, 3000];
/** One and a half frames at 60 Hz: a longer gap means that a frame was missed. */
const LATE_MS = 25;

const RECORD_FRAMES = `new Promise((resolve) => {
  const times = [];
  const onFrame = (now) => times.push(now) && now - times[0] < ${SECONDS * 1000} ? requestAnimationFrame(onFrame) : resolve(times);
  requestAnimationFrame(onFrame);
})`;

function* verdicts(): Generator<JournalEvent, undefined> {
  for (const event of history({ entries: Infinity })) {
    if (event.event === 'verdict') yield { ...event, at: new Date().toISOString() };
  }
}

const { sandbox, urls, token } = await openStage();
const store = await openJournal(sandbox.store, { create: true });
const source = verdicts();

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const devtools = await page.context().newCDPSession(page);
await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
await page.goto(`${urls.service}/#token=${token}&period=5m`);
await page.getByText('No verdicts yet').waitFor();

async function metric(wanted: string): Promise<number> {
  const { metrics } = await devtools.send('Performance.getMetrics');
  return metrics.find(({ name }) => name === wanted)!.value;
}

/** Resolves with how many were written, once the page shows the last of them. */
async function pour(rate: number): Promise<number> {
  let written = 0;
  for (const start = performance.now(); performance.now() - start < SECONDS * 1000; await sleep(10)) {
    const due = Math.floor(((performance.now() - start) * rate) / 1000) - written;
    await store.append(Array.from({ length: due }, () => source.next().value!));
    written += due;
  }
  const last = source.next().value!;
  await store.append([last]);
  await page.locator(`tbody time[datetime="${last.at}"]`).first().waitFor();
  return written;
}

console.log('| Verdicts a second | Frame p50, ms | p99 | Longest | Frames late | Main thread busy | Heap, MB |');
console.log('| --- | --- | --- | --- | --- | --- | --- |');
for (const rate of RATES) {
  const busyBefore = await metric('TaskDuration');
  const [times, written] = await Promise.all([page.evaluate<number[]>(RECORD_FRAMES), pour(rate)]);
  const busy = ((await metric('TaskDuration')) - busyBefore) / SECONDS;
  await devtools.send('HeapProfiler.collectGarbage');
  const gaps = times
    .slice(1)
    .map((time, index) => time - times[index]!)
    .sort((a, b) => a - b);
  const cells = [
    Math.round(written / SECONDS),
    ...[0.5, 0.99, 1].map((share) => gaps[Math.ceil(share * gaps.length) - 1]!.toFixed(1)),
    ...[gaps.filter((gap) => gap > LATE_MS).length / gaps.length, busy].map((share) => `${(100 * share).toFixed(1)}%`),
    ((await metric('JSHeapUsedSize')) / 2 ** 20).toFixed(1),
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
await Promise.all([browser.close(), store.close()]);
// The sandbox ends the daemon when this process exits.
process.exit(0);
