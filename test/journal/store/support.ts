import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach } from '@jest/globals';
import Database from 'libsql';
import { openJournal } from '../../../src/journal/store/open.js';
import { ROOT, scratch } from '../../support/cli.js';

export const verdict = (fields = {}) => ({
  event: 'verdict',
  source: 'watcher',
  at: '2026-11-14T09:00:00.000Z',
  session_id: 's1',
  turn_id: 't1',
  thread_id: 'main',
  source_event_id: 'm1',
  tool_call_id: 'call_1',
  agent: null,
  server: 'ops',
  tool: 'shell',
  input: { command: 'ls' },
  input_hash: 'abc',
  actions: [],
  writes: false,
  proposed_at: '2026-11-14T09:00:00.000Z',
  harnessType: 'trueforge-server',
  decision: 'allow',
  code: 'ALLOWED',
  policy_hash: 'def',
  ...fields,
});

export const verdicts = (count) => Array.from({ length: count }, (_, n) => verdict({ tool_call_id: `call_${n + 1}` }));

export const newPath = () => join(scratch(), 'bridge.db');

/** A closed store that holds the events. */
export async function storeWith(events, location = newPath()) {
  const journal = await openJournal(location, { create: true });
  await journal.append(events);
  await journal.close();
  return location;
}

/** Ways to make stores of one kind. Those that `open` gives are closed after the test. */
export function stores(newStore, runSql) {
  const opened = [];
  afterEach(() => Promise.all(opened.splice(0).map((journal) => journal.close())));
  return {
    newStore,
    runSql,
    storeWith: async (events) => storeWith(events, await newStore()),
    async open(location, create = true) {
      const journal = await openJournal(location ?? (await newStore()), { create });
      opened.push(journal);
      return journal;
    },
  };
}

export const sqlite = () => stores(newPath, runSql);

export const seqs = async (journal, filter) => (await collect(journal.read(filter))).map(({ seq }) => seq);

export async function collect(iterable) {
  const all = [];
  for await (const item of iterable) all.push(item);
  return all;
}

/** Changes a store behind the journal's back. */
export function runSql(path, statements) {
  const database = new Database(path);
  database.exec(statements);
  database.close();
}

const built = (name) => JSON.stringify(pathToFileURL(join(ROOT, 'dist/src/journal/store', name)).href);

/** Runs code in another process, with `openJournal`, `path` and a sample `event` in scope. */
export function inProcess(path, code, { before = ':' } = {}) {
  const script = `import { openJournal } from ${built('open.js')};
    const path = ${JSON.stringify(path)}, event = ${JSON.stringify(verdict())}; ${code}`;
  const node = [process.execPath, '--expose-gc', '--input-type=module', '-e', script];
  const child = spawn('sh', ['-c', `${before}; exec "$@"`, 'sh', ...node], { stdio: ['pipe', 'pipe', 'inherit'] });
  const running = { child, stdout: '', exited: once(child, 'close').then(([code]) => code) };
  child.stdout.on('data', (text) => (running.stdout += text));
  return running;
}
