import { spawnSync } from 'node:child_process';
import { renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { loadSops } from '../../src/policy/sop-folder.js';
import { localRules } from '../../streams/local-rules.js';
import { sop } from '../policy/support.js';
import { ROOT, scratch } from '../support/cli.js';

const denying = (tool) => sop(`deny_tools: ${tool}`);

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** What is denied after each emission, with a `!` for each problem. */
function watch(dir, first = loadSops(dir)) {
  const seen = [];
  const subscription = localRules(dir, first).subscribe(({ sops, problems }) =>
    seen.push(
      sops.flatMap(({ rules }) => rules.map(({ text }) => text.split(': ')[1])).join() + '!'.repeat(problems.length),
    ),
  );
  return { seen, subscription };
}

it('emits the first rules at once, nothing while they stand, and stops when unsubscribed', () => {
  const { seen, subscription } = watch(scratch({ 'a.md': denying('one') }));
  expect(seen).toEqual(['one']);
  jest.advanceTimersByTime(5000);
  subscription.unsubscribe();
  expect([seen, jest.getTimerCount()]).toEqual([['one'], 0]);
});

it('follows each change within a second, including one made before it started', () => {
  const dir = scratch({ 'a.md': denying('one') });
  const first = loadSops(dir);
  writeFileSync(join(dir, 'b.md'), denying('two'));
  const { seen } = watch(dir, first);
  const changes = [
    () => undefined,
    () => writeFileSync(join(dir, 'a.md'), ''),
    () => writeFileSync(join(dir, '.a.tmp'), denying('uno')),
    () => renameSync(join(dir, '.a.tmp'), join(dir, 'a.md')),
    () => rmSync(join(dir, 'b.md')),
    () => rmSync(dir, { recursive: true }),
  ];
  for (const change of changes) {
    change();
    jest.advanceTimersByTime(1000);
  }
  expect(seen).toEqual(['one', 'one,two', 'one,two!', 'uno,two', 'uno', 'uno!']);
});

it('does not drop a file that an editor moves aside while saving', () => {
  const dir = scratch({ 'a.md': denying('one') });
  const { seen } = watch(dir);
  jest.advanceTimersByTime(1000);
  renameSync(join(dir, 'a.md'), join(dir, 'a.md~'));
  jest.advanceTimersToNextTimer();
  writeFileSync(join(dir, 'a.md'), denying('two'));
  jest.advanceTimersByTime(1000);
  expect(seen).toEqual(['one', 'two']);
});

it("follows a ConfigMap's swapped link", () => {
  const dir = scratch({ '..v1/a.md': denying('one'), '..v2/a.md': denying('two') });
  symlinkSync('..v1', join(dir, '..data'));
  symlinkSync('..data/a.md', join(dir, 'a.md'));
  const { seen } = watch(dir);
  symlinkSync('..v2', join(dir, '..data_tmp'));
  renameSync(join(dir, '..data_tmp'), join(dir, '..data'));
  jest.advanceTimersByTime(1000);
  expect(seen).toEqual(['one', 'two']);
});

it('lets the process exit', () => {
  const script = `
    import { loadSops } from './dist/src/policy/sop-folder.js';
    import { localRules } from './dist/streams/local-rules.js';
    localRules('fixtures/sops', loadSops('fixtures/sops')).subscribe(() => console.log('loaded'));`;
  const run = spawnSync(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT, timeout: 30_000 });
  expect([run.status, String(run.stdout)]).toEqual([0, 'loaded\n']);
});

describe('when the last rule file goes', () => {
  function emptied(files) {
    jest.setSystemTime(jest.getRealSystemTime() + 60_000);
    const dir = scratch({ 'a.md': denying('one'), ...files });
    const { seen } = watch(dir);
    const change = (act) => {
      act();
      jest.advanceTimersByTime(1000);
      return seen.at(-1);
    };
    const write = (name, text) =>
      change(() => {
        writeFileSync(join(dir, name), text);
        utimesSync(join(dir, name), new Date(), new Date());
      });
    expect(change(() => rmSync(join(dir, 'a.md')))).toBe('one!');
    return write;
  }

  it.each([
    ['an empty file', '', ''],
    ['a file with only a title', '---\ntitle: No rules\n---\n', ''],
    ['new rules', denying('two'), 'two'],
  ])('keeps its rules until %s is added', (_, text, then) => {
    expect(emptied({})('none.md', text)).toBe(then);
  });

  it('takes neither an old README nor a file that is never read for a wish to have no rules', () => {
    expect(emptied({ 'README.md': 'Our rules.' })('notes.txt', 'Hello.')).toBe('one!');
  });
});
