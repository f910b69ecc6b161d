import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { SAMPLE_KEY, sampleEvents } from '../../../fixtures/stores/events.js';
import { oneByOne, shell } from '../../../fixtures/simulator/index.js';
import { FORMAT_VERSION } from '../../../src/journal/store/schema.js';
import { ROOT, scratch } from '../../support/cli.js';
import { governed, reaches } from '../../support/world.js';

const FORMATS = Array.from({ length: FORMAT_VERSION }, (_, n) => n + 1);

it.each(FORMATS)('opens a store of format %s, keeps its keys and halts, and adds to its chain', async (format) => {
  const cwd = scratch();
  copyFileSync(join(ROOT, `fixtures/stores/format-${format}.sqlite`), join(cwd, 'bridge.db'));
  const { simulator, daemon } = await governed('new-turn', { cwd });
  expect((await daemon.api('/halts', { key: SAMPLE_KEY })).body.data).toMatchObject([{ agent: 'billing' }]);
  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  expect(await daemon.stop()).toBe(0);

  expect(await daemon.cli('verify')).toMatchObject({ code: 0 });
  const { code, stdout } = await daemon.cli('log', '--all');
  expect([code, stdout]).toEqual([0, expect.stringMatching(/no-echo[^]*"ls"/)]);
  expect(stdout).not.toContain('undefined');
});

it('documents every kind of event', () => {
  const page = readFileSync(join(ROOT, 'docs/journal.md'), 'utf8');
  expect(sampleEvents.map(({ event }) => event).filter((kind) => !page.includes(`\`${kind}\``))).toEqual([]);
});
