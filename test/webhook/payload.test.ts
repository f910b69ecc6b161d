import { expect, it } from '@jest/globals';
import { holdNotice } from '../../src/integrations/webhook/notice.js';
import { payloadOf } from '../../src/integrations/webhook/payload.js';
import { verdict } from '../journal/store/support.js';

const announced = (fields, isOpen = true) =>
  payloadOf(holdNotice(verdict({ decision: 'hold', code: 'HELD', hold_id: 'hold_1', ...fields }), isOpen));

it('shows what a model wrote only as plain text, with no mention, link or hidden character', () => {
  const words = '<!channel> <http://127.0.0.1/|*docs*> &amp; \u202e\n';
  const { text, blocks, data } = announced({
    tool: words,
    reason: words,
    agent: words,
    session_id: words,
    input: { words },
  });
  expect(text).toBe(announced({}).text);
  expect(blocks.map((block) => [block.text.type, block.text.emoji])).toEqual(Array(6).fill(['plain_text', false]));
  expect(blocks[1].text.text).toBe(
    'Tool: ops/&lt;!channel&gt; &lt;http://127.0.0.1/|*docs*&gt; &amp;amp; \\u202e\\u000a',
  );
  for (const block of blocks) expect(block.text.text).not.toMatch(/[<>\u202e\n]/);
  expect(data.input).toEqual({ words });
});

it.each(['&', 'x&', 'xx<', '😀', 'x😀'])("fits a long call of %j in Slack's limit, and says that it is cut", (unit) => {
  const { blocks, data } = announced({ input: unit.repeat(20_000) });
  const { text } = blocks[2].text;
  expect(text.length).toBeLessThanOrEqual(3000);
  expect(text).toMatch(/^Arguments: "(x|&amp;|&lt;|😀)+… \(cut short/u);
  expect([data.input, data.input_omitted]).toEqual([undefined, true]);
});

it('asks nobody to approve a hold that is over', () => {
  expect(announced({}, false)).toMatchObject({
    text: expect.stringContaining('no longer waits'),
    data: { open: false },
  });
});
