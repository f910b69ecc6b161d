import { symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, it } from '@jest/globals';
import { acquireLease } from '../../../src/journal/store/lease.js';
import { eventually, scratch } from '../../support/cli.js';
import { inProcess, newPath } from './support.js';

const REFUSAL = 'Another daemon is already running';

it('refuses a second daemon by any path to the store, until the first is killed', async () => {
  const path = newPath();
  const links = scratch();
  symlinkSync(path, join(links, 'file'));
  symlinkSync(dirname(path), join(links, 'folder'));
  const holder = inProcess(
    join(links, 'file'),
    `acquireLease(path);
     try { acquireLease(path); } catch {}
     gc();
     setTimeout(() => console.log('held'), 10);
     process.stdin.resume();`,
  );
  try {
    await eventually(() => expect(holder.stdout).toBe('held\n'));
    for (const location of [path, relative('.', path), join(links, 'file'), join(links, 'folder/bridge.db')]) {
      expect(() => acquireLease(location)).toThrow(REFUSAL);
    }
  } finally {
    holder.child.kill('SIGKILL');
  }
  await holder.exited;
  acquireLease(path).release();
});

it('can be taken again once released, and a second release frees nothing', () => {
  const path = newPath();
  const first = acquireLease(path);
  first.release();
  const second = acquireLease(path);
  first.release();
  expect(() => acquireLease(path)).toThrow(REFUSAL);
  second.release();
});
