// The daemon, journal on, against the plain bridge. Both ask a stand-in hook gate that sets no rate limit.
import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../fixtures/control-plane.js';
import {
  type Script,
  shell,
  type SimulatedSession,
  type Simulator,
  startSimulator,
} from '../fixtures/simulator/index.js';
import { startSubject, type Subject, type SubjectName } from './support/subject.js';

const BUSY = 200;
const CHAIN = 20;
const LONGEST_RUN_MS = 60_000;
const RULES = [{ id: 'no-rm', toolPattern: '^shell$', argPattern: 'rm\\s+-rf', action: 'block', reason: 'No.' }];

interface Scene {
  readonly simulator: Simulator;
  readonly subject: Subject;
  /** For each script, the sessions that will play it. */
  readonly casts: SimulatedSession[][];
}

async function until(isDone: () => boolean): Promise<void> {
  const deadline = performance.now() + LONGEST_RUN_MS;
  while (!isDone() && performance.now() < deadline) await sleep(5);
}

/** Runs `measure` once the subject has had time to read every session and has settled. */
async function staged<Result>(
  name: SubjectName,
  sessions: number,
  scripts: Script[],
  measure: (scene: Scene) => Promise<Result>,
): Promise<Result> {
  const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
  const controlPlane = await startControlPlane({ rules: RULES, record: false });
  const casts = scripts.map((): SimulatedSession[] => []);
  // The sessions that will be busy are spread through the list.
  for (let index = 0; index < sessions; index++) {
    const role = index % (sessions / BUSY);
    const session = simulator.createSession({ script: scripts[role] });
    casts[role]?.push(session);
  }
  const subject = startSubject(name, { ...controlPlane.env, TRUEFORGE_BASE_URL: simulator.url });
  try {
    await until(() => simulator.count('GET S/events') >= sessions);
    await sleep(4000);
    return await measure({ simulator, subject, casts });
  } finally {
    await subject.stop();
    await Promise.all([simulator.stop(), controlPlane.close()]);
  }
}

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

/** Timed from the first answer, so that the plain bridge's sleep is not counted against it. */
async function throughput({
  simulator,
  subject,
  casts: [cast = []],
}: Scene): Promise<{ rate: number; megabytes: number }> {
  for (const session of cast) session.send();
  await until(() => simulator.waits.length > 0);
  const start = performance.now();
  await until(() => simulator.waits.length >= BUSY * CHAIN);
  const rate = (simulator.waits.length * 1000) / (performance.now() - start);
  if (cast.some(({ turns }) => turns.length > CHAIN + 1)) throw new Error('A pause was answered twice.');
  return { rate, megabytes: await subject.peakMegabytes() };
}

async function measure(name: SubjectName): Promise<Record<string, number>> {
  const onePause = (thinkMs: number): Script => [{ thinkMs, calls: [shell('ls')] }];
  const chain = Array.from({ length: CHAIN }, (_, step) => ({ calls: [shell(`touch /srv/file-${step}`)] }));
  const quiet = await staged(name, 1000, [onePause(400), onePause(0)], async (scene) => ({
    idle: await idleRequestsPerSecond(scene),
    thinking: await waitsOf(scene, scene.casts[0]!),
    instant: await waitsOf(scene, scene.casts[1]!),
  }));
  const busy = await staged(name, 1000, [chain], throughput);
  const crowded = await staged(name, 10_000, [chain], throughput);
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
