import { expect, it } from '@jest/globals';
import { concat, defer, Observable, ReplaySubject, take, throwError, timer } from 'rxjs';
import { runFeatures } from '../../src/service/lifecycle.js';
import { newPath, sqlite } from '../journal/store/support.js';
import { eventually } from '../support/cli.js';

const { open } = sqlite();
const readiness = { report: () => undefined };

/** Runs jobs of these names on a store, and notes in `notes` what becomes of them. */
async function host(path, name, jobs, notes) {
  const stopping = new ReplaySubject(1);
  const note = (what) => notes.push(`${name} ${what}`);
  const features = new Map(
    jobs.map((job) => [
      job,
      { singletonJob: new Observable(() => void note(`runs ${job}`)), flush: async () => note(`flushes ${job}`) },
    ]),
  );
  features.set('main', {
    work: concat(
      stopping.pipe(take(1)),
      timer(20),
      defer(async () => note('has drained')),
    ),
  });
  const ended = runFeatures(features, { store: await open(path), readiness, stopping });
  return {
    stop() {
      stopping.next('SIGTERM');
      return ended;
    },
  };
}

it('runs each job in one process that has it, flushes it there after the drain, and hands it on', async () => {
  const [path, notes] = [newPath(), []];
  const proxy = await host(path, 'proxy', ['findings'], notes);
  const daemon = await host(path, 'daemon', ['findings', 'webhook'], notes);
  await (await host(path, 'spare', ['findings'], notes)).stop();
  await proxy.stop();
  await eventually(() => expect(notes).toContain('daemon runs findings'));
  await daemon.stop();
  expect(notes.slice(0, -2)).toEqual([
    'proxy runs findings',
    'daemon runs webhook',
    'spare has drained',
    'proxy has drained',
    'proxy flushes findings',
    'daemon runs findings',
    'daemon has drained',
  ]);
  expect(notes.slice(-2).sort()).toEqual(['daemon flushes findings', 'daemon flushes webhook']);
});

it.each(['work', 'background', 'singletonJob'])('ends with the error of its %s', async (part) => {
  const features = new Map([['failing', { [part]: throwError(() => new Error('broken')) }]]);
  const running = runFeatures(features, { store: await open(), readiness, stopping: new ReplaySubject(1) });
  await expect(running).rejects.toThrow('broken');
});
