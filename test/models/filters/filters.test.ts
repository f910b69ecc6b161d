import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { FilterChain } from '../../../src/adapters/models/filters/filters.js';
import { loadFilters } from '../../../src/adapters/models/filters/folder.js';
import { ROOT, scratch } from '../../support/cli.js';
import { ENDLESS, filter, fromWat, onSeeing, reason, returning } from './modules.js';

// A thread runs JavaScript, so the pool comes from the build.
const { Pool } = await import(join(ROOT, 'dist/src/adapters/models/filters/pool.js'));

const outside = scratch({
  'secret.yaml': 'outside',
  'repo/app.yaml': 'image: app:latest',
  'repo/other.yaml': 'not named',
  'repo/.env': 'no manifest',
  'repo/big.json': 'x'.repeat(300_000),
});
symlinkSync(join(outside, 'secret.yaml'), join(outside, 'repo/link.yaml'));
const pool = new Pool({ deadlineMs: 10_000, root: join(outside, 'repo') });
const hasty = new Pool({ deadlineMs: 200 });

const context = (changes = {}) => ({
  stage: 'response',
  session_id: 's1',
  workspace_id: 'default',
  harness: 'generic',
  model: 'gpt-4o',
  tools: [],
  tool_calls: [],
  tool_sequence: [],
  estimated_input_tokens: 10,
  budget_remaining_usd: Infinity,
  dlp_findings: [],
  ...changes,
});
const running = (command) => ({ tool_calls: [{ id: 'c1', name: 'shell', arguments: { command } }] });

function chainOf(files, threads = pool) {
  const logs = [];
  const chain = new FilterChain(threads, (name, text) => logs.push(text));
  chain.use(loadFilters(scratch(files)));
  return { logs, judge: (changes) => chain.judge(context(changes)) };
}
const judged = (module, changes, threads) => chainOf({ 'f.wasm': module }, threads).judge(changes);

const LOG = '(import "env" "log_info" (func $log (param i32 i32)))';

describe('verdicts', () => {
  it.each([
    [0, undefined],
    [1, 'block'],
    [2, 'block'],
    [3, 'reask'],
    [4, 'failed'],
    [-1, 'failed'],
  ])('takes %i as %s', async (code, effect) => expect((await judged(returning(code)))?.effect).toBe(effect));

  it('runs the lowest number first, and lets a later block beat a re-ask', async () => {
    const files = { '100_c.wasm': returning(1), '20_b.wasm': returning(1), '3_a.wasm': returning(3), '.x.wasm': '' };
    expect(await chainOf(files).judge()).toEqual({
      effect: 'block',
      filter: '20_b',
      reason: 'The filter 20_b refused it.',
    });
  });

  it.each(['_initialize', '_start'])("runs a compiler's %s first, which sets up what a filter checks", async (name) => {
    const before = `(global $verdict (mut i32) (i32.const 0)) (func (export "${name}") (global.set $verdict (i32.const 1)))`;
    expect((await judged(filter('(global.get $verdict)', { before })))?.effect).toBe('block');
  });

  it('says how much memory a filter had when it trapped, as that is how compilers run out of it', async () => {
    const { reason } = await judged(filter('(drop (memory.grow (i32.const 254))) (unreachable)'));
    expect(reason).toBe('The filter f reached no verdict: it trapped (unreachable) with 16 MiB of memory in use.');
  });

  it('gives its own reason, masked', async () => {
    const module = filter('(i32.const 1)', { before: reason(`Not ghp_${'a1'.repeat(18)}`) });
    expect((await judged(module)).reason).toBe('Not [REDACTED_SECRET]');
  });

  it('is given the context as JSON', async () => {
    const echo = filter('(call $log (local.get $at) (local.get $length)) (i32.const 0)', { before: LOG });
    const { judge, logs } = chainOf({ 'echo.wasm': echo });
    await judge({ ...running('écho'), tool_sequence: ['shell', 'read', 'shell'] });
    expect(JSON.parse(logs[0])).toMatchObject({
      ...running('écho'),
      budget_remaining_usd: 1e9,
      new_tool_calls: ['shell'],
      tool_call_counts: [
        ['shell', 2],
        ['read', 1],
      ],
    });
  });

  it('reads AssemblyScript strings in trace and abort', async () => {
    const before = `(import "env" "trace" (func $trace (param i32 i32 f64 f64 f64 f64 f64)))
      (import "env" "abort" (func $abort (param i32 i32 i32 i32)))
      (data (i32.const 12) "\\04\\00\\00\\00n\\00o\\00")`;
    const body = `(call $trace (i32.const 16) (i32.const 1) ${'(f64.const 2.5) '.repeat(5)})
      (call $abort (i32.const 16) (i32.const 0) (i32.const 7) (i32.const 1)) (i32.const 0)`;
    const { judge, logs } = chainOf({ 'f.wasm': filter(body, { before }) });
    expect((await judge()).reason).toBe('The filter f reached no verdict: it aborted at line 7: no.');
    expect(logs).toEqual(['no 2.5']);
  });
});

describe('the sandbox', () => {
  it.each([
    ['traps', filter('(unreachable)')],
    ['recurses for ever', filter('(call $f)', { before: '(func $f (result i32) (i32.eqz (call $f)))' })],
    ['loops for ever', filter(ENDLESS)],
    ['loops as it starts', filter('(i32.const 0)', { before: '(func $f (loop $l (br $l))) (start $f)' })],
  ])('refuses when a filter %s, and goes on working', async (_, module) => {
    expect(await judged(module, {}, hasty)).toMatchObject({ effect: 'failed', filter: 'f' });
    expect(await judged(returning(0))).toBeUndefined();
  });

  it('refuses a context that the filter has no room for', async () => {
    expect((await judged(returning(0), running('x'.repeat(200_000)))).reason).toContain('no room');
  });

  it('answers other requests while one is stuck', async () => {
    const { judge } = chainOf({ 'f.wasm': onSeeing('get-lost', ENDLESS) }, new Pool({ deadlineMs: 3000 }));
    const order = [];
    await Promise.all(
      ['get-lost', 'ls', 'pwd'].map(async (command) => order.push((await judge(running(command)))?.reason)),
    );
    expect(order).toEqual([undefined, undefined, 'The filter f reached no verdict: it ran for over 3000 ms.']);
  });

  it.each(['1', '1 65536'])('lets a memory of (%s) grow to 16 MiB and no further', async (limits) => {
    const refusedAt = (pages) =>
      filter(`(i32.eq (memory.grow (i32.const ${pages - 1})) (i32.const -1))`, {
        memory: `(memory (export "memory") ${limits})`,
      });
    expect(await judged(refusedAt(256))).toBeUndefined();
    expect((await judged(refusedAt(257))).effect).toBe('block');
  });

  it('caps tables too', async () => {
    const body = '(i32.eq (table.grow 0 (ref.null func) (i32.const 1000000)) (i32.const -1))';
    expect((await judged(filter(body, { before: '(table 1 funcref)' }))).effect).toBe('block');
  });

  it('keeps nothing from one request for the next', async () => {
    const body = `(i32.or (i32.load (i32.const 0)) (global.get $seen))
      (i32.store (i32.const 0) (i32.const 1)) (global.set $seen (i32.const 1))`;
    const { judge } = chainOf({ 'f.wasm': filter(body, { before: '(global $seen (mut i32) (i32.const 0))' }) });
    expect([await judge(), await judge()]).toEqual([undefined, undefined]);
  });

  it('keeps only the first lines of a flood of logs', async () => {
    const flood = filter('(loop $l (call $log (i32.const 0) (i32.const 99999)) (br $l)) (i32.const 0)', {
      before: LOG,
    });
    const { judge, logs } = chainOf({ 'f.wasm': flood }, hasty);
    await judge();
    expect(logs).toHaveLength(20);
  });
});

describe('read_referenced_file', () => {
  /** Logs the file's text, or the error's number without its sign. */
  const reader = (path, room) =>
    filter(
      `(local.set $length (call $read (i32.const 0) (i32.const ${path.length}) (i32.const 1024) (i32.const ${room})))
       (if (i32.lt_s (local.get $length) (i32.const 0)) (then
         (i32.store8 (i32.const 1024) (i32.sub (i32.const 48) (local.get $length)))
         (local.set $length (i32.const 1))))
       (call $log (i32.const 1024) (local.get $length)) (i32.const 0)`,
      {
        before: `${LOG} (import "env" "read_referenced_file" (func $read (param i32 i32 i32 i32) (result i32)))
          (data (i32.const 0) "${path}")`,
      },
    );
  const read = async (path, { room = 100, named = path, threads = pool } = {}) => {
    const { judge, logs } = chainOf({ 'f.wasm': reader(path, room) }, threads);
    await judge(running(`kubectl apply --filename=${named}; ls`));
    return logs[0];
  };

  it('reads a manifest that the call names', async () => expect(await read('app.yaml')).toBe('image: app:latest'));

  it.each([
    ['a file that the call does not name', 'other.yaml', { named: 'app.yaml' }, '2'],
    ['a file that is no manifest', '.env', {}, '2'],
    ['a path that climbs out', '../secret.yaml', {}, '2'],
    ['a path outside the root', join(outside, 'secret.yaml'), {}, '2'],
    ['a link that leads out', 'link.yaml', {}, '2'],
    ['anything when there is no root', 'app.yaml', { threads: new Pool({ deadlineMs: 10_000 }) }, '2'],
    ['a missing file', 'none.yaml', {}, '3'],
    ['a large file', 'big.json', {}, '4'],
    ['into too little room', 'app.yaml', { room: 3 }, '5'],
    ['into room beyond the memory', 'app.yaml', { room: 1_000_000 }, '1'],
  ])('does not read %s', async (_, path, options, code) => expect(await read(path, options)).toBe(code));
});

describe('loading', () => {
  const allowing = (parts) => filter('(i32.const 0)', parts);

  it.each([
    ['magic word', 'not a module'],
    ['imports env.seed', allowing({ before: '(import "env" "seed" (func))' })],
    ['imports env.memory', allowing({ before: '(import "env" "memory" (memory 1))', memory: '' })],
    ['no function named allocate', fromWat('(module (memory (export "memory") 1))')],
    ['over 16 MiB', allowing({ memory: '(memory (export "memory") 257)' })],
    ['shared', allowing({ memory: '(memory (export "memory") 1 1 shared)' })],
    ['memor', allowing({ before: '(memory 1)' })],
  ])('refuses every request while a file does not load: %s', async (cause, module) => {
    expect(loadFilters(scratch({ 'f.wasm': module }))[0].fault).toContain(cause);
    expect(await chainOf({ 'a.wasm': returning(0), 'f.wasm': module }).judge()).toMatchObject({ effect: 'failed' });
  });

  it('keeps the last good version of a file that breaks, and of a folder that vanishes', () => {
    const dir = scratch({ 'f.wasm': returning(1) });
    const first = loadFilters(dir);
    writeFileSync(join(dir, 'f.wasm'), 'half');
    const [broken] = loadFilters(dir, first);
    rmSync(dir, { recursive: true });
    for (const { module, fault } of [broken, ...loadFilters(dir, first)]) {
      expect([module === first[0].module, fault]).toEqual([true, expect.any(String)]);
    }
    expect(loadFilters(dir)).toEqual([]);
  });
});
