import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../../fixtures/control-plane.js';
import {
  type Script,
  shell,
  type SimulatedSession,
  type Simulator,
  startSimulator,
} from '../../fixtures/simulator/index.js';
import { startSubject, type Subject, type SubjectName } from './subject.js';

export const BUSY = 200;
const CHAIN = 20;
const LONGEST_RUN_MS = 60_000;
export const RULES = [{ id: 'no-rm', toolPattern: '^shell$', argPattern: 'rm\\s+-rf', action: 'block', reason: 'No.' }];

export const chainOf = (length = CHAIN): Script =>
  Array.from({ length }, (_, step) => ({ calls: [shell(`touch /srv/file-${step}`)] }));

export interface Scene {
  readonly simulator: Simulator;
  readonly subject: Subject;
  /** For each script, the sessions that will play it. */
  readonly casts: SimulatedSession[][];
}

/** Gives up quietly after a minute, and says whether it was done. */
export async function until(isDone: () => boolean): Promise<boolean> {
  const deadline = performance.now() + LONGEST_RUN_MS;
  while (!isDone() && performance.now() < deadline) await sleep(5);
  return isDone();
}

/** Runs `measure` once the subject has had time to read every session and has settled. */
export async function staged<Result>(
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

export interface Throughput {
  readonly rate: number;
  /** The subject's CPU time for each approval. */
  readonly cpuUs: number;
  readonly megabytes: number;
}

/** Plays `chainOf()`. Timed from the first answer, so that the plain bridge's sleep is not counted against it. */
export async function throughput(
  { simulator, subject, casts: [cast = []] }: Scene,
  send = (session: SimulatedSession): unknown => session.send(),
): Promise<Throughput> {
  const cpuBefore = await subject.cpuMs();
  for (const session of cast) send(session);
  await until(() => simulator.waits.length > 0);
  const start = performance.now();
  await until(() => simulator.waits.length >= BUSY * CHAIN);
  const approvals = simulator.waits.length;
  const rate = (approvals * 1000) / (performance.now() - start);
  if (cast.some(({ turns }) => turns.length > CHAIN + 1)) throw new Error('A pause was answered twice.');
  const cpuUs = (1000 * ((await subject.cpuMs()) - cpuBefore)) / approvals;
  return { rate, cpuUs, megabytes: await subject.peakMegabytes() };
}
