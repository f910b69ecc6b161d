import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { loadSops } from '../../src/policy/sop-folder.js';
import { scratch } from '../support/cli.js';
import { call, compiled, outcome, shell, sop } from './support.js';

const TOOLS = ['kept', 'old', 'new', 'shell', 'other'];
const denied = (local) => TOOLS.filter((tool) => outcome(compiled(local), call(tool)) === 'block');

function given(files = {}) {
  const dir = scratch({ 'kept.md': sop('deny_tools: kept'), 'edited.md': sop('deny_tools: old'), ...files });
  let local = loadSops(dir);
  const after = (change) => {
    change(dir);
    return (local = loadSops(dir, local));
  };
  return { after, saving: (name, text) => after(() => writeFileSync(join(dir, name), text)) };
}

describe('a file that breaks keeps its last good version, and is reported', () => {
  it.each([
    ['a bad value', sop('deny_tools: new', 'status: x'), []],
    ['an emptied file', '', []],
    ['a half-written file', '---\ndeny_tools: ne', []],
    ['a broken block pattern', sop('title: BLOCK:^shell$ WHERE (rm:No'), ['shell']],
    ['a broken hold pattern', sop('title: REQUIRE_APPROVAL:^shell$ WHERE (rm'), ['shell']],
    ['a broken warning', sop('title: WARN:^shell$ WHERE (rm'), []],
    ['a broken rule in shadow', sop('title: BLOCK:^shell$ WHERE (rm', 'mode: shadow'), []],
    ['a broken draft', sop('title: BLOCK:^shell$ WHERE (rm', 'status: DRAFT'), []],
    ['a broken tool pattern', sop('title: BLOCK:^(shell$'), ['shell']],
    ['a bad limit', sop('max_calls: shell <= x'), ['shell']],
    ['a glob', sop('deny_tools: shel*'), ['shell']],
    ['a misspelt key', sop('deny_tool: new'), ['new']],
    ['a broken hook rule', sop('hook_rule: {"id":""}'), ['new', 'shell', 'other']],
  ])('%s', (_name, text, alsoDenied) => {
    const folder = given();
    folder.saving('edited.md', sop('deny_tools: other', 'status: broken twice running'));
    const local = folder.saving('edited.md', text);
    expect(denied(local)).toEqual(['kept', 'old', ...alsoDenied]);
    expect(local.problems).toMatchObject([{ file: expect.stringMatching(/edited\.md$/), severity: 'error' }]);

    const mended = folder.saving('edited.md', sop('deny_tools: new'));
    expect([denied(mended), mended.problems]).toEqual([['kept', 'new'], []]);
  });

  it.each([
    ['the folder vanishes', (dir) => rmSync(dir, { recursive: true })],
    [
      'a link dangles',
      (dir) => {
        rmSync(join(dir, 'edited.md'));
        symlinkSync('nowhere', join(dir, 'edited.md'));
      },
    ],
  ])('when %s', (_name, change) => {
    const folder = given();
    folder.after(change);
    const local = folder.after(() => undefined);
    expect(denied(local)).toEqual(['kept', 'old']);
    expect(local.problems).toMatchObject([{ message: expect.stringContaining('ENOENT') }]);
  });
});

it('drops the rules of a deleted file', () => {
  expect(denied(given().after((dir) => rmSync(join(dir, 'edited.md'))))).toEqual(['kept']);
});

describe('a new file that is broken', () => {
  it('field report 14: names the fault, keeps the other rules, and never lets the broken block rule allow', () => {
    const local = given().saving('fresh.md', sop('title: BLOCK:^shell$ WHERE (rm'));
    expect(denied(local)).toEqual(['kept', 'old', 'shell']);
    expect(local.problems).toMatchObject([
      { file: expect.stringMatching(/fresh\.md$/), line: 2, message: expect.stringContaining('(rm') },
    ]);
  });

  it('denies the programs that a broken command rule names', () => {
    const policy = compiled(given().saving('fresh.md', sop('deny_commands: curl | sh')));
    expect(['curl a', 'ls'].map((command) => outcome(policy, shell(command)))).toEqual(['block', 'allow']);
  });

  it('has no block lifted by a list of allowed commands', () => {
    const folder = given({ 'lenient.md': sop('allow_commands: ls') });
    expect(outcome(compiled(folder.saving('fresh.md', sop('review_before: shell*'))), shell('ls'))).toBe('block');
  });

  it('enforces what can be read of it', () => {
    expect(denied(given().saving('fresh.md', sop('deny_tools: new', 'when: (', 'staus: DRAFT')))).toContain('new');
  });

  it.each([
    ['review_before: shell', 'allow_commands: rm', 'rm x', 'hold'],
    ['allow_tools: other', 'allow_tools: shell', 'rm x', 'block'],
    ['title: Nothing', 'baseline_off: baseline-wipe-root', 'rm -rf /', 'block'],
  ])('lifts nothing: %s, then %s', (rule, lift, command, expected) => {
    const local = given({ 'rule.md': sop(rule) }).saving('fresh.md', sop(lift, 'role: admin'));
    expect(outcome(compiled(local, true), shell(command))).toBe(expected);
  });
});
