import { stripVTControlCharacters } from 'node:util';
import { expect, it } from '@jest/globals';
import { eventLine } from '../../src/cli/terminal/verdict-line.js';
import { verdict } from '../journal/store/support.js';

const by = { name: 'on-call', via: 'key' };
const held = { decision: 'hold', code: 'HELD', rule_id: 'review', reason: 'Ask.', hold_id: 'hold_1', input: {} };

it.each([
  [verdict(held), 'HOLD   s1  ops/shell {}  [review] Ask.  (hold_1)'],
  [
    verdict({ ...held, decision: 'allow', settled_by: 'person', approver: by }),
    'ALLOW  s1  ops/shell {}  [review] Ask.  (hold settled by on-call)',
  ],
  [
    verdict({ event: 'observed', input: {}, ok: true, judged: held }),
    'observed  s1  ops/shell {}  ran against [review] Ask.',
  ],
  [
    { event: 'hold_decision', hold_id: 'hold_1', approved: false, reason: 'No\n', by },
    'hold_decision  hold_1 denied  No\\u000a  (by on-call, via key)',
  ],
  [{ event: 'halt', by }, 'halt  everything  (by on-call, via key)'],
  [{ event: 'unhalt', session_id: 's1', by }, 'unhalt  s1  (by on-call, via key)'],
  [
    { event: 'key_created', name: 'ci', role: 'read', key_hash: 'abc', by },
    'key_created  ci (read)  (by on-call, via key)',
  ],
  [
    {
      event: 'trace',
      requestedModel: 'm',
      enforcementAction: 'BYPASS',
      status: 200,
      rawInputTokens: 7,
      outputTokens: null,
      actualCostUsd: null,
    },
    'trace  m BYPASS 200  7 tokens in, ? out',
  ],
  [{ event: 'outage', dependency: 'trueforge', over: true }, 'outage  trueforge is back'],
])('prints %#', (event, line) => {
  expect(stripVTControlCharacters(eventLine({ ...event, at: 'now' }))).toBe(`now  ${line}`);
});
