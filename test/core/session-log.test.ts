import { join } from 'node:path';
import { setImmediate as tick } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { iso } from '../../src/core/records.js';
import { loadSessionLog, SessionLog } from '../../src/core/sessions/session-log.js';
import { openJournal } from '../../src/journal/store/open.js';
import { scratch } from '../support/cli.js';
import { allowed, CALLER, delivery, denied, given, held, intent, NOW } from '../support/steps.js';

it('moves its state at once, and is committed only when every write is', async () => {
  const writes = [];
  const ledger = new SessionLog(given().state, { append: () => new Promise((resolve) => writes.push(resolve)) });
  ledger.record(allowed('a'));
  ledger.record(denied('b'));
  expect(ledger.state).toEqual(given(allowed('a'), denied('b')).state);

  const progress = () => Promise.race([ledger.committed().then(() => 'committed'), tick('waiting')]);
  writes[1]();
  expect(await progress()).toBe('waiting');
  writes[0]();
  expect(await progress()).toBe('committed');
});

it('is never committed again once a write has failed', async () => {
  const ledger = new SessionLog(given().state, {
    async append([{ event }]) {
      if (event === 'verdict') throw new Error('disk is full');
    },
  });
  ledger.record(allowed('a'));
  await tick();
  ledger.record(intent(['t1']));
  await expect(ledger.committed()).rejects.toThrow('disk is full');
});

it("leaves out what a proxy recorded under its session's id", async () => {
  const journal = await openJournal(join(scratch(), 'bridge.db'), { create: true });
  await journal.append([held('a', { source: 'proxy' }), allowed('b', { source: 'proxy' }), allowed('c')]);
  const { state } = await loadSessionLog(journal, CALLER);
  await journal.close();
  expect(state).toEqual(given(allowed('c')).state);
});

it('loads from a snapshot the state that a rebuild gives, and reads only what came after it', async () => {
  const ended = (more) => (id) => allowed(id, { ok: true, finished_at: iso(NOW), ...more });
  const kinds = [
    ...[allowed, denied, held],
    ...[{ event: 'observed' }, { event: 'finished', ran: true }, { event: 'finished', ran: false }].map(ended),
    (id) => intent([id]),
    (id) => delivery([id], 'accepted', { next_turn_id: 't2' }),
    (id) => ({ ...intent([]), event: 'alert', type: 'STALE_PAUSE', subject: id, message: 'Old.' }),
  ];
  const event = fc.tuple(fc.constantFrom(...kinds), fc.nat(60)).map(([kind, id]) => kind(`call_${id}`));
  const events = fc.sample(event, { seed: 2, numRuns: 750, unbiased: true });

  const journal = await openJournal(join(scratch(), 'bridge.db'), { create: true });
  let entriesRead = 0;
  const counting = {
    append: (more) => journal.append(more),
    loadSnapshot: (name) => journal.loadSnapshot(name),
    saveSnapshot: (name, snapshot) => journal.saveSnapshot(name, snapshot),
    async *read(filter) {
      for await (const entry of journal.read(filter)) yield (entriesRead++, entry);
    },
  };

  const reads = [];
  let ledger = await loadSessionLog(counting, CALLER);
  for (let end = 150; end <= events.length; end += 150) {
    events.slice(end - 150, end).forEach((each) => ledger.record(each));
    await Promise.all([ledger.committed(), journal.append([denied('other', { session_id: 's2' })])]);
    entriesRead = 0;
    ledger = await loadSessionLog(counting, CALLER);
    reads.push(entriesRead);
    expect(ledger.state).toEqual(given(...events.slice(0, end)).state);
  }
  await journal.close();
  expect(reads).toEqual([150, 300, 150, 300, 150]);
});
