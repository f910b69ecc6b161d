import { describe, expect, it } from '@jest/globals';
import { PACKS } from '../../src/policy/packs.js';
import { loadSops, loadSopsOrThrow } from '../../src/policy/sop-folder.js';
import { candidateOf, ruleNames } from '../../src/tools/candidate.js';
import { readExamples } from '../../src/tools/examples/read.js';
import { runExamples } from '../../src/tools/examples/run.js';
import { scratch } from '../support/cli.js';
import { matches, outcome, policyOf, shell, sop } from './support.js';

const turningOn = (...packs) =>
  candidateOf(loadSopsOrThrow(scratch({ 'rules.md': sop(`packs: ${packs.join(', ')}`) })).sops, { baseline: false });

const failuresOf = (candidate, examples) =>
  runExamples(candidate, examples).results.flatMap(({ example, misses }) =>
    misses.map((miss) => `${example.command ?? example.tool}: ${miss}`),
  );

describe.each(PACKS)('the %s pack', (pack) => {
  const candidate = turningOn(pack);
  const { examples, problems } = readExamples(`src/policy/packs/${pack}`, ruleNames(candidate.sops));

  it('gives each of its examples its decision', () => {
    expect(problems).toEqual([]);
    expect(failuresOf(candidate, examples)).toEqual([]);
  });

  it('has an example for each of its rules', () => {
    const cited = new Set(examples.flatMap(({ rule }) => rule ?? []));
    expect(cited).toEqual(new Set(candidate.policy.rules.map(({ id }) => id)));
  });

  it('has no daily work that another pack stops', () => {
    const daily = examples.filter((example) => example.expect === 'allow');
    expect(daily.length).toBeGreaterThan(0);
    expect(failuresOf(turningOn(...PACKS), daily)).toEqual([]);
  });

  it('asks no examples of the folder that turns it on', () => expect(runExamples(candidate, []).unreached).toEqual([]));
});

describe('the packs key', () => {
  const reset = 'git reset --hard';

  it('turns on only the packs that it names', () => {
    expect(outcome(policyOf('packs: Git'), shell(reset))).toBe('hold');
    expect(outcome(policyOf('packs: infra'), shell(reset))).toBe('allow');
  });

  it("is bound by its file's roles, condition and lifecycle", () => {
    expect(outcome(policyOf('packs: git', 'roles: coder'), shell(reset, { agent: 'coder' }))).toBe('hold');
    expect(outcome(policyOf('packs: git', 'roles: coder'), shell(reset, { agent: 'admin' }))).toBe('allow');
    expect(outcome(policyOf('packs: git', 'when: tool != "shell"'), shell(reset))).toBe('allow');
    expect(outcome(policyOf('packs: git', 'status: DRAFT'), shell(reset))).toBe('allow');
    expect(matches(policyOf('packs: git', 'mode: shadow'), shell(reset))).toMatchObject([{ shadow: true }]);
  });

  it('lets allow_commands lift a hold', () => {
    const policy = policyOf('packs: git', 'allow_commands: git rebase --abort');
    expect(outcome(policy, shell('git rebase --abort'))).toBe('allow');
    expect(outcome(policy, shell(`git rebase --abort; ${reset}`))).toBe('hold');
  });

  it('changes the hash of the rule set', () =>
    expect(policyOf('packs: git').hash).not.toBe(policyOf('packs: git, sql').hash));

  it.each([
    ['packs: git, secret', 'secrets'],
    ['packs:', 'no value'],
    ['review_losses: file', 'files'],
  ])('reports %j', (line, hint) => {
    const { problems } = loadSops(scratch({ 'rules.md': sop(line) }));
    expect(problems).toMatchObject([{ line: 2, severity: 'error', message: expect.stringContaining(hint) }]);
  });
});
