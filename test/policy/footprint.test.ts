import { expect, it } from '@jest/globals';
import { footprintOf, succeeded } from '../../src/policy/footprint.js';
import { shell } from './support.js';

it('keeps what a call does, and nothing of its arguments', () => {
  expect(footprintOf(shell('npm test && git push > log', { server: 'ops' }))).toEqual({
    server: 'ops',
    tool: 'shell',
    actions: ['run_tests', 'deploy'],
    writes: true,
  });
});

it.each([
  ['ok', true],
  ['', true],
  [undefined, true],
  ['Tests: 0 failed, 12 passed', true],
  ['exit code 0', true],
  [{ exitCode: 0, stderr: 'error: expected by the test' }, true],
  [{ error: null, stdout: 'done' }, true],
  ['Tests: 2 failed, 10 passed', false],
  ['Process exited with code 1', false],
  ['ok a\n--- FAIL: TestB', false],
  ['Error: no such file', false],
  ['{"exit_code":2,"stdout":""}', false],
  ['{"error":[{"type":"text","text":"denied"}]}', false],
  [{ isError: true, content: [] }, false],
  [{ content: [{ type: 'text', text: '{"exitCode":1}' }] }, false],
  [{ success: false }, false],
  [new Error('thrown'), false],
])('reads the result %j as success: %s', (result, expected) => {
  expect(succeeded(result)).toBe(expected);
});
