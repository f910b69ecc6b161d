import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../../fixtures/simulator/index.js';
import { REVOKED_KEY, SAMPLE_KEY, sampleEvents } from '../../../fixtures/stores/events.js';
import { limitsFold } from '../../../src/core/limits/ledger.js';
import { budgetStatuses, ledgerFold } from '../../../src/insights/spend/ledger.js';
import { loadFold } from '../../../src/journal/fold.js';
import { openJournal } from '../../../src/journal/store/open.js';
import { FORMAT_VERSION } from '../../../src/journal/store/schema.js';
import { cli, eventually, jsonLines, ROOT, scratch } from '../../support/cli.js';
import { governed, reaches } from '../../support/world.js';
import { inProcess, runSql } from './support.js';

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

// Nothing but a migration of `carried` can bring these counts into a view that has changed its shape.
it('restores an archived journal of format 2 with what its limits and budgets had counted', async () => {
  const [cwd, sample] = [scratch(), join(ROOT, 'fixtures/stores/format-2')];
  const env = { BRIDGE_STORE: join(cwd, 'bridge.db') };
  expect(await cli(['import', `${sample}-after-archive.jsonl`], { cwd, env })).toMatchObject({ code: 0 });
  expect(await cli(['verify', '--archive', `${sample}-archive.jsonl`], { cwd, env })).toMatchObject({ code: 0 });
  const store = await openJournal(env.BRIDGE_STORE, { create: false });
  const [limits, budgets] = [await loadFold(store, limitsFold), await loadFold(store, ledgerFold)];
  await store.close();
  expect(limits.state.limits.refunds.counts.abc.total).toBe('900');
  expect(budgetStatuses(budgets.state, sampleEvents[0].at)).toMatchObject([{ limit_usd: 5, used_usd: 0.002 }]);
});

it('leaves a store of format 1 as it is until it is written, and whole if its migration fails', async () => {
  const path = join(scratch(), 'bridge.db');
  copyFileSync(join(ROOT, 'fixtures/stores/format-1.sqlite'), path);
  const refusal = `create trigger fault before insert on bridge_format begin select raise(abort, 'killed'); end`;
  runSql(path, refusal);
  const store = await openJournal(path, { create: false });
  const before = await store.verify();
  await expect(store.append([sampleEvents[0]])).rejects.toThrow('killed');
  expect([before.ok, await store.verify()]).toEqual([true, before]);
  runSql(path, 'drop trigger fault');
  await store.append([sampleEvents[0]]);
  expect(await store.verify(before.head)).toMatchObject({ ok: true, entries: before.entries + 1 });
  await store.close();
});

it('loses nothing of a store of format 1 whose migration is killed half-way', async () => {
  const path = join(scratch(), 'bridge.db');
  copyFileSync(join(ROOT, 'fixtures/stores/format-1.sqlite'), path);
  // The migration's last statement never ends.
  const endless = `select count(*) from ${[...'abcdefghij'].map((name) => `entries ${name}`).join()}`;
  runSql(path, `create trigger fault before insert on bridge_format begin ${endless}; end`);
  const { child, exited } = inProcess(path, 'await openJournal(path, { create: true });');
  await eventually(() => expect(() => runSql(path, 'begin immediate; rollback')).toThrow('locked'));
  child.kill('SIGKILL');
  await exited;

  runSql(path, 'drop trigger fault');
  const { head, entries } = jsonLines(readFileSync(join(ROOT, 'fixtures/stores/format-1.jsonl'), 'utf8')).pop();
  const store = await openJournal(path, { create: true });
  expect(await store.verify()).toEqual({ ok: true, entries, head });
  await store.close();
});

it('documents every kind of event', () => {
  const page = readFileSync(join(ROOT, 'docs/journal.md'), 'utf8');
  expect(sampleEvents.map(({ event }) => event).filter((kind) => !page.includes(`\`${kind}\``))).toEqual([]);
});
