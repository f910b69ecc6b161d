import { runInNewContext } from 'node:vm';
import { describe, expect, it } from '@jest/globals';
import { refusalText } from '../../src/core/gatekeeper.js';
import { inputHash, sha256 } from '../../src/core/input/hash.js';
import { judgeByRules, judgeWithHookGate } from '../../src/core/judge.js';
import { emptyHistory } from '../../src/policy/history.js';
import { proposed } from '../support/gate.js';

const policy = (match) => ({ hash: 'h', size: 1, problems: [], usesHistory: false, match });
const rule = (ruleId, effect, shadow = false) => ({ ruleId, effect, reason: `Because ${ruleId}.`, shadow });
const judge = (input, matches = [], overrides = {}) =>
  judgeByRules(
    policy(() => matches),
    proposed(input, overrides),
    emptyHistory(),
  );
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);
const circular = { text: 'x'.repeat(100_000) };
circular.self = [circular];

describe('weighing rules', () => {
  it('allows when nothing matches', () => {
    expect(judge({})).toStrictEqual({ decision: 'allow', code: 'ALLOWED', policy_hash: 'h' });
  });

  it('lets the first block win, with warnings and shadow matches riding along', () => {
    const matches = [
      rule('w', 'warn'),
      rule('h', 'hold'),
      rule('s', 'block', true),
      rule('b', 'block'),
      rule('c', 'block'),
    ];
    expect(judge({}, matches)).toStrictEqual({
      decision: 'deny',
      code: 'SOP_RULE',
      rule_id: 'b',
      reason: 'Because b.',
      warnings: [{ rule_id: 'w', reason: 'Because w.' }],
      shadow: [{ rule_id: 's', effect: 'block', reason: 'Because s.' }],
      policy_hash: 'h',
    });
  });

  it('holds over a warning, and is not moved by shadow rules', () => {
    expect(judge({}, [rule('w', 'warn'), rule('h', 'hold')])).toMatchObject({ decision: 'hold', code: 'HELD' });
    expect(judge({}, [rule('s', 'block', true), rule('t', 'hold', true)]).decision).toBe('allow');
  });

  it('denies when a rule crashes', () => {
    const crashing = policy(() => {
      throw new Error('out of stack');
    });
    expect(judgeByRules(crashing, proposed({}), emptyHistory())).toMatchObject({
      decision: 'deny',
      code: 'RULE_CRASHED',
      reason: expect.stringContaining('out of stack'),
    });
  });

  it('masks every reason', () => {
    const reason = 'Saw PASSWORD=hunter2';
    const matches = [rule('b', 'block'), rule('w', 'warn'), rule('s', 'hold', true)].map((match) => ({
      ...match,
      reason,
    }));
    const judgements = [judge({}, matches), judge({}, [], { fault: reason })];
    judgements.push(judgeWithHookGate(judge({}), { allowed: false, reached: true, reason }));
    expect(JSON.stringify(judgements)).not.toContain('hunter2');
  });
});

describe('reading the input', () => {
  it.each([
    ['unparsed text', '{"subject":"refund"', 'not a string'],
    ['null', null, 'not null'],
    ['nothing', undefined, 'not undefined'],
    ['an array', [], 'not an array'],
    ['a cycle', circular, 'refer to themselves'],
    ['a BigInt', { n: 1n }, 'bigint'],
    ['a number that JSON turns into null', JSON.parse('{"cents":1e999}'), 'Infinity'],
    ['a Map', { env: new Map([['a', 'b']]) }, 'Map'],
    ['a Map at the top', new Map(), 'Map'],
    ['a Buffer', { script: Buffer.from('rm -rf /') }, 'Buffer'],
    ['a toJSON', { command: 'rm -rf /', toJSON: () => ({}) }, 'toJSON'],
    ['a toJSON on an array', { argv: Object.assign(['rm'], { toJSON: () => [] }) }, 'toJSON'],
    ['a function', { command: () => 'rm' }, 'function'],
    ['an inherited field', Object.create({ command: 'rm -rf /' }), 'instance'],
    ['a hidden field', Object.defineProperty({}, 'command', { value: 'rm' }), 'not enumerable'],
    ['a getter that throws', Object.defineProperty({}, 'a', { enumerable: true, get: () => JSON.parse('{') }), 'threw'],
  ])('denies %s as unreadable', (_name, input, cause) => {
    const { decision, code, reason } = judge(input);
    expect([decision, code]).toEqual(['deny', 'UNREADABLE_CALL']);
    expect(reason).toMatch(new RegExp(`could not be read.*${cause}`));
  });

  it('denies a call that came with a fault, whatever its input', () => {
    expect(judge({}, [], { fault: 'no such call' }).reason).toBe('The call could not be read: no such call');
  });

  const shared = { a: 1 };
  it.each([
    ['dates, URLs and absent fields', { at: new Date(0), url: new URL('http://127.0.0.1/'), note: undefined }],
    ['one object used twice', { first: shared, second: shared }],
    ['an object from another realm', runInNewContext('({ a: [{ b: 1 }] })')],
    ['an object with no prototype', Object.assign(Object.create(null), { a: 1 })],
    ['fields that are merely called toJSON or __proto__', JSON.parse('{"toJSON":"x","__proto__":{"a":1}}')],
    ['a command at the limit', { command: 'x'.repeat(256 * 1024) }],
    ['JSON at the limit', { a: 'x'.repeat(2 ** 20 - 8) }],
    ['nesting at the limit', nested(100)],
  ])('reads %s', (_name, input) => expect(judge(input).decision).toBe('allow'));

  it.each([
    ['a command', { command: 'x'.repeat(256 * 1024 + 1) }, '256 KiB'],
    ['a command, counted in bytes', { cmd: 'é'.repeat(128 * 1024 + 1) }, '256 KiB'],
    ['an argument list', { command: ['echo', 'x'.repeat(256 * 1024)] }, '256 KiB'],
    ['JSON', { a: 'x'.repeat(2 ** 20 - 7) }, '1 MiB'],
    ['JSON that doubles at each level', Array.from({ length: 60 }).reduce((a) => ({ a, b: a }), {}), '1 MiB'],
    ['a sparse array', { a: new Array(2 ** 31) }, '1 MiB'],
    ['nesting', nested(101), '100 levels'],
    ['nesting that would overflow the stack', nested(100_000), '100 levels'],
  ])('denies %s past the limit', (_name, input, limit) => {
    expect(judge(input)).toMatchObject({
      decision: 'deny',
      code: 'COMMAND_TOO_LARGE',
      reason: expect.stringContaining(limit),
    });
  });
});

describe('adding the hook gate', () => {
  const held = judge({}, [rule('h', 'hold'), rule('w', 'warn')]);

  it('lets a refusal beat a hold', () => {
    const outcome = { allowed: false, reached: true, code: 'DLP', reason: 'No.', decisionId: 'd', incidentId: 'i' };
    expect(judgeWithHookGate(held, outcome)).toStrictEqual({
      decision: 'deny',
      code: 'HOOK_GATE',
      reason: 'No.',
      warnings: held.warnings,
      gate_decision_id: 'd',
      incident_id: 'i',
      policy_hash: 'h',
    });
  });

  it("keeps the gate's id only when its allow stands", () => {
    const outcome = { allowed: true, reached: true, decisionId: 'd' };
    expect(judgeWithHookGate(judge({}), outcome).gate_decision_id).toBe('d');
    expect(judgeWithHookGate(held, outcome)).toStrictEqual(held);
  });

  it('marks a call that failed open, and still holds it', () => {
    expect(judgeWithHookGate(held, { allowed: true, reached: false, reason: 'Down.' })).toMatchObject({
      decision: 'hold',
      warnings: [{ rule_id: 'w' }, { rule_id: 'hook-gate', reason: 'Down.' }],
    });
  });
});

it('tells the agent the rule and its reason, unless the workspace is opaque', () => {
  const blocked = judge({}, [rule('pin', 'block')]);
  expect(refusalText(blocked)).toBe('[Intutic Governance] BLOCKED: [sop:pin] Because pin.');
  expect(refusalText({ ...blocked, code: 'HOOK_GATE' })).toBe('[Intutic Governance] BLOCKED: Because pin.');
  expect(refusalText({ ...blocked, opaque: true })).toBe(
    '[Intutic Governance] BLOCKED: Workspace policy does not permit this call.',
  );
});

describe('inputHash', () => {
  it('sorts keys as text at every depth', () => {
    const input = { b: [{ y: 1, x: undefined }], 9: new Date(0), 10: null };
    expect(inputHash(input)).toBe(sha256('{"10":null,"9":"1970-01-01T00:00:00.000Z","b":[{"y":1}]}'));
  });

  it('takes what JSON cannot', () => {
    const hashes = [circular, { n: 1n }, { n: 2n }, nested(100_000), undefined, '{"a":'].map(inputHash);
    expect(new Set(hashes).size).toBe(6);
  });
});
