import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../../fixtures/simulator/index.js';
import { REVOKED_KEY, SAMPLE_KEY, sampleEvents } from '../../../fixtures/stores/events.js';
import { FORMAT_VERSION } from '../../../src/journal/store/schema.js';
import { cli, eventually, jsonLines, ROOT, scratch } from '../../support/cli.js';
import { governed, reaches } from '../../support/world.js';

const FORMATS = Array.from({ length: FORMAT_VERSION }, (_, n) => n + 1);

describe.each(FORMATS)('format %s', (format) => {
  const sample = join(ROOT, `fixtures/stores/format-${format}`);
  const [, ...lines] = jsonLines(readFileSync(`${sample}.jsonl`, 'utf8'));
  const { entries, head, cursors } = lines.pop();

  it('has a store that opens with every entry, key, halt, budget and price, and whose chain goes on', async () => {
    const cwd = scratch();
    copyFileSync(`${sample}.sqlite`, join(cwd, 'bridge.db'));
    const { simulator, daemon } = await governed('new-turn', { cwd });
    const read = async (path) => (await daemon.api(path, { key: SAMPLE_KEY })).body;
    expect((await read('/halts')).data).toMatchObject([{ agent: 'billing' }]);
    expect((await read('/spend')).budgets).toMatchObject([{ workspace: 'main', limit_usd: 5 }]);
    expect((await read('/traces')).data).toMatchObject([{ traceId: 'trace_1', actualCostUsd: 0.002 }]);
    await eventually(async () => expect((await read('/v1/incidents')).data).not.toEqual([]));
    expect((await daemon.api('/me', { key: REVOKED_KEY })).status).toBe(401);
    expect((await daemon.cli('prices', 'list')).stdout).toContain('house-model');
    await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
    expect([await daemon.stop(), daemon.logs('problem')]).toEqual([0, []]);

    expect(await daemon.cli('verify', '--head', head)).toMatchObject({ code: 0 });
    expect((await daemon.journal()).slice(0, entries)).toEqual(
      lines.map(({ event }) => ('input_hash' in event && 'tool' in event ? { source: 'watcher', ...event } : event)),
    );
    const { code, stdout } = await daemon.cli('log', '--all');
    expect([code, stdout]).toEqual([0, expect.stringMatching(/no-echo[^]*"ls"/)]);
    expect(stdout).not.toContain('undefined');
  });

  it('has an export that is restored whole', async () => {
    const cwd = scratch();
    expect(await cli(['import', `${sample}.jsonl`], { cwd })).toMatchObject({ code: 0 });
    const again = jsonLines((await cli(['export'], { cwd })).stdout);
    expect(again.slice(1)).toMatchObject([...lines, { entries, head, cursors }]);
  });
});

it('documents every kind of event', () => {
  const page = readFileSync(join(ROOT, 'docs/journal.md'), 'utf8');
  expect(sampleEvents.map(({ event }) => event).filter((kind) => !page.includes(`\`${kind}\``))).toEqual([]);
});
