import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { UserError } from '../../../src/util/errors.js';
import { lintSops } from '../../../src/policy/lint.js';
import { loadSops, loadSopsOrThrow } from '../../../src/policy/sop-folder.js';
import { findSopsDir } from '../../../src/policy/sop-location.js';
import { scratch } from '../../support/cli.js';
import { policyOfFiles, sop } from '../support.js';

const { raw } = String;

describe('a file as people save it gives the same rules as a clean one', () => {
  const TITLE = raw`BLOCK:^shell$ WHERE rm\s+-rf:No`;
  const fields = {
    title: `title: ${TITLE}`,
    tools: 'deny_tools: a, b',
    commands: 'deny_commands: git push --force, rm -rf',
    order: 'requires_before: action:run_tests[ok] -> action:deploy, a ~> b',
    when: 'when: input.a == "x" && input.b > 1',
    status: 'status: REFINED',
  };
  const variant = (changes) => sop(...Object.values({ ...fields, ...changes }));
  const clean = variant({});

  it.each(
    Object.entries({
      BOM: `\ufeff${clean}`,
      CRLF: clean.replaceAll('\n', '\r\n'),
      'no-break spaces': clean.replaceAll(' ', '\u00a0'),
      CR: clean.replaceAll('\n', '\r'),
      'blank lines and trailing spaces': `\n${clean.replaceAll('\n', ' \t\n\n')}`,
      'no prose or last newline': clean.replace('\nProse.\n', ''),
      'letter case': variant({ tools: 'Deny_Tools : a, b', status: 'STATUS: refined' }),
      'single quotes': variant({ title: `title: '${TITLE}'`, tools: "deny_tools: 'a', 'b'" }),
      'double quotes': variant({
        title: `title: "${TITLE}"`,
        tools: 'deny_tools: "a, b"',
        status: 'status: "REFINED"',
      }),
      'YAML escapes': variant({
        title: `title: ${JSON.stringify(TITLE)}`,
        when: raw`when: "input.a == \"x\" && input.b > 1"`,
      }),
      'a flow list': variant({ commands: 'deny_commands: ["git push --force", \'rm -rf\']' }),
      'a flow list over lines': variant({
        order: 'requires_before: [\n  action:run_tests[ok] -> action:deploy,\n  a ~> b,\n]',
      }),
      'a block list': variant({
        commands: 'deny_commands:\n  - git push --force\n  - "rm -rf"',
        tools: 'deny_tools:\n- a\n- b',
      }),
      'a folded value': variant({ when: 'when: >-\n  input.a == "x"\n  && input.b > 1' }),
      'repeated lines': variant({ tools: 'deny_tools: a\n  deny_tools: b' }),
      comments: variant({
        when: `${fields.when} # why`,
        tools: '# why\ndeny_tools: a, b # for now',
        status: 'status: REFINED # soon',
      }),
      'inert keys': variant({
        inert:
          'version: 1.2\nsource: https://example.test/a\ncite: ab\ncontent_hash: cd\nintutic_id: sp_1\nintutic_revision: 3\nintutic_draft: sp_2',
      }),
    }),
  )('%s', (_name, text) => {
    const policy = policyOfFiles({ 'a.md': text });
    expect(policy.size).toBe(7);
    expect(policy.hash).toBe(policyOfFiles({ 'a.md': clean }).hash);
  });
});

describe('a fault is refused, with its line', () => {
  it.each([
    [sop('title: A', 'deny_tool: a'), 3, 'Did you mean "deny_tools"'],
    [sop('deny-commands: rm'), 2, 'Did you mean "deny_commands"'],
    [sop('plan_approval: required'), 2, 'plan_approval is not supported'],
    [sop('deny_tools a'), 2, 'Expected "key: value"'],
    [sop('deny_tools:'), 2, 'no value'],
    [sop('deny_tools: ""'), 2, 'no value'],
    [sop('deny_tools: a b'), 2, 'commas'],
    [sop('deny_tools: “a”'), 2, 'not one name'],
    [sop('deny_tools:', '  - a', '  - b*'), 4, 'glob'],
    [sop('deny_commands:', '  git push', '  rm'), 3, 'comma between items'],
    [sop('deny_commands: curl | sh'), 2, 'no pipe'],
    [sop('review_before: action:depoly'), 2, 'Did you mean "action:deploy"'],
    [sop('max_calls: a <= 1.5'), 2, 'whole number'],
    [sop('max_calls: a <= -1'), 2, 'whole number'],
    [sop('max_calls: a < 3'), 2, 'whole number'],
    [sop('requires_before: a => b'), 2, 'A -> B'],
    [sop('forbid_with: phi(), a'), 2, 'pii()'],
    [sop('scope_paths: src/**'), 2, 'glob'],
    [sop('closed_lanes: all'), 2, 'irreversible'],
    [sop('status: VALIDATD'), 2, 'Did you mean "VALIDATED"'],
    [sop('status: DRAFT', 'status: VALIDATED'), 3, 'twice'],
    [sop('deny_tools: a', 'when: input.a >'), 3, 'not a CEL condition'],
    [sop('deny_tools: a', 'when: amount > 1'), 3, 'amount'],
    [sop('deny_tools: a', 'when: tool'), 3, 'not true or false'],
    [sop('hook_rule: {"id":"a","tools":["b"],"argContain":["c"]}'), 2, 'argContain'],
    [sop('hook_rule: {"id":"a","tools":[]}'), 2, 'tools'],
    [sop('baseline_off: baseline-wipe-rot'), 2, 'Did you mean "baseline-wipe-root"'],
    [sop('dependencies: other'), 2, 'No rule file has the id "other"'],
    [sop('title: BLOCK:shell WHERE (rm:No'), 2, '"(rm" is not a regex'],
    [sop('title: BLOCK:shell WHERE (?i)drop'), 2, 'no flags'],
    [sop('title: BLOCK:shell where rm'), 2, 'capitals'],
    [sop('title: BLOCK:shell WHERE'), 2, 'no pattern'],
    [sop('title: BLOCK:shell WHERE s3://prod:No'), 2, 'A colon ends the pattern'],
    [sop('title: BLOCK:deploy WHERE "env":"prod"'), 2, 'A colon ends the pattern'],
    [sop('title: BLOCK:'), 2, 'names no tool'],
    [sop('title: block:shell'), 2, 'only a name'],
    [sop('title: BLOKC:^shell$'), 2, 'only a name'],
    [sop('title: BLOCK shell WHERE rm'), 2, 'only a name'],
    [sop('title: Refunds', 'when: input.a > 1'), 3, 'no rule'],
    ['---\ndeny_tools: a\n', 1, 'never closed'],
    ['deny_tools: a\n', 1, 'would do nothing here'],
    ['# Rules\n---\ndeny_tools: a\n---\n', 3, 'would do nothing here'],
    ['# BLOCK:^shell$\n', 1, 'would do nothing here'],
    [`${sop('deny_tools: a')}deny_tools: b\n`, 5, 'would do nothing here'],
    [Buffer.from(`\ufeff${sop('deny_tools: a')}`, 'utf16le'), 1, 'UTF-8'],
  ])('%j', (text, line, message) => {
    const dir = scratch({ 'a.md': text });
    expect(loadSops(dir).problems).toEqual([
      { file: join(dir, 'a.md'), line, severity: 'error', message: expect.stringContaining(message) },
    ]);
  });

  it('lists every error of every file in one message', () => {
    const dir = scratch({ 'a.md': sop('x: 1', 'max_calls: a'), 'b.md': sop('status: old') });
    expect(() => loadSopsOrThrow(dir)).toThrow(UserError);
    expect(() => loadSopsOrThrow(dir)).toThrow(/a\.md:2: .*\n.*a\.md:3: .*\n.*b\.md:2: /);
  });

  it('finds a cycle, and an id used twice', () => {
    const files = {
      'a.md': sop('dependencies: b'),
      'b.md': sop('dependencies: [c, a]'),
      'c.md': sop(),
      'd.md': sop('id: c'),
    };
    expect(loadSops(scratch(files)).problems.map(({ message }) => message)).toEqual([
      expect.stringContaining('The id "c" is also'),
      expect.stringContaining('a -> b -> a'),
    ]);
  });
});

it.each([
  ['title: BLOCK:shell WHERE ^rm -rf', 'Take out the "^"'],
  [raw`title: BLOCK:shell WHERE \.(env|pem)$`, 'Take out the "$"'],
  ['title: BLOCK:shell WHERE rm -rf $HOME', 'Write \\$ for the character'],
  ['title: BLOCK:shell WHERE "^rm', 'has a "^" in the middle'],
  ['title: BLOCK:rm -rf', 'holds a space'],
  ['hook_rule: {"id":"a","tools":["b"],"argContains":["--force"],"argNotContains":["-f"]}', 'needs and excludes'],
  ['allow_commands: ls', 'lifts nothing'],
  [raw`title: BLOCK:shell WHERE ^\{"command"|^(?=[\s\S]*a)|^rm`, undefined],
])('lints %s', (line, warning) => {
  const warnings = lintSops(loadSopsOrThrow(scratch({ 'a.md': sop(line) })));
  expect(warnings).toMatchObject(warning ? [{ line: 2, message: expect.stringContaining(warning) }] : []);
});

it('keeps metadata', () => {
  const text = sop('title: Payments', 'risk_tier: high', 'complexity_tier: tier_1', 'status: draft');
  expect(loadSopsOrThrow(scratch({ 'pay.md': text })).sops).toMatchObject([
    { id: 'pay', title: 'Payments', prose: 'Prose.', riskTier: 'HIGH', complexityTier: 'TIER_1', status: 'DRAFT' },
  ]);
});

describe('the folder', () => {
  const rule = sop('deny_tools: a');

  it('is read one level down, without dot-files, other files or prose', () => {
    const readme = `# Our rules\n\n\`\`\`\n${rule}\`\`\`\n`;
    const files = {
      'a.md': rule,
      'team/b.MD': rule,
      '..data/a.md': rule,
      '.#a.md': '---',
      'a.jsonl': '{',
      'README.md': readme,
    };
    const { sops, problems } = loadSops(scratch(files));
    expect([sops.map(({ id }) => id), problems]).toEqual([['a', 'team/b'], []]);
  });

  it.each(['team/deep/a.md', 'a.md.txt', 'a.markdown', 'a.yaml'])('warns of rules in %s, which is not read', (name) => {
    expect(loadSops(scratch({ [name]: rule }))).toMatchObject({
      sops: [],
      problems: [{ file: expect.stringContaining(name), severity: 'warning' }],
    });
  });

  it('is the nearest .intutic/sops unless one is named, and a wrong name has no fallback', () => {
    const root = scratch({ '.intutic/sops/a.md': rule, 'app/src/a.ts': '' });
    const cwd = join(root, 'app/src');
    expect(findSopsDir({ explicit: ' ', cwd })).toBe(join(root, '.intutic/sops'));
    expect(findSopsDir({ explicit: '..', cwd })).toBe(join(root, 'app'));
    expect(() => findSopsDir({ explicit: 'none', cwd })).toThrow(/none does not exist/);
    expect(() => findSopsDir({ explicit: 'a.ts', cwd })).toThrow(/not a folder/);
  });
});
