// The daemon, journal on, against the plain bridge. Both ask a stand-in hook gate that sets no rate limit.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Script, shell, type SimulatedSession } from '../fixtures/simulator/index.js';
import { BUSY, chainOf, type Scene, staged, throughput, until } from './support/scene.js';
import type { SubjectName } from './support/subject.js';

async function idleRequestsPerSecond({ simulator }: Scene): Promise<number> {
  const [before, start] = [simulator.count(), performance.now()];
  await sleep(6000);
  return ((simulator.count() - before) * 1000) / (performance.now() - start);
}

/** Starts turns evenly over 8 s, at a step that falls in with neither bridge's polling. */
async function waitsOf({ simulator }: Scene, cast: SimulatedSession[]): Promise<{ p50: number; p95: number }> {
  const before = simulator.waits.length;
  await Promise.all(cast.map((session, index) => sleep(((index * 77) % BUSY) * 41).then(() => session.send())));
  await until(() => simulator.waits.length === before + cast.length);
  const waits = simulator.waits
    .slice(before)
    .map(({ ms }) => ms)
    .sort((a, b) => a - b);
  if (waits.length !== cast.length) throw new Error(`Only ${waits.length} of ${cast.length} pauses were answered.`);
  return { p50: waits[cast.length * 0.5]!, p95: waits[cast.length * 0.95]! };
}

async function measure(name: SubjectName): Promise<Record<string, number>> {
  const onePause = (thinkMs: number): Script => [{ thinkMs, calls: [shell('ls')] }];
  const quiet = await staged(name, 1000, [onePause(400), onePause(0)], async (scene) => ({
    idle: await idleRequestsPerSecond(scene),
    thinking: await waitsOf(scene, scene.casts[0]!),
    instant: await waitsOf(scene, scene.casts[1]!),
  }));
  const busy = await staged(name, 1000, [chainOf()], throughput);
  const crowded = await staged(name, 10_000, [chainOf()], throughput);
  return {
    'Wait for an answer, model takes 400 ms: p50 (ms)': quiet.thinking.p50,
    'The same: p95 (ms)': quiet.thinking.p95,
    'Wait for an answer, model takes no time: p50 (ms)': quiet.instant.p50,
    'The same: p95 (ms) ': quiet.instant.p95,
    'Requests a second to an idle server': quiet.idle,
    'Approvals a second, 200 busy sessions of 1,000': busy.rate,
    'Approvals a second, 200 busy sessions of 10,000': crowded.rate,
    'Peak memory among 10,000 sessions (MB)': crowded.megabytes,
  };
}

const ours = await measure('bridge');
const plain = await measure('plain');
const shown = (value: number): string => value.toFixed(value < 100 ? 1 : 0);

console.log('| Work | trueforge-bridge | Plain bridge | Better by |\n| --- | --- | --- | --- |');
for (const [work, value] of Object.entries(ours)) {
  const baseline = plain[work]!;
  const ratio = work.startsWith('Approvals') ? value / baseline : baseline / value;
  console.log(`| ${work.trim()} | ${shown(value)} | ${shown(baseline)} | ${shown(ratio)}× |`);
}
