import { expect, it } from '@jest/globals';
import { printable } from '../src/printable.js';

it.each([
  ['a terminal escape', '\x1b[2Jok\r\n', '\\u001b[2Jok\\u000d\\u000a'],
  ['direction marks', 'a\u202eb\u200fc\u061c', 'a\\u202eb\\u200fc\\u061c'],
  ['a zero-width space', 'r\u200bm', 'r\\u200bm'],
  ['a tag character', 'hi\u{e0041}', 'hi\\udb40\\udc41'],
])('shows %s, and keeps the meaning of JSON', (_name, text, shown) => {
  expect(printable(text)).toBe(shown);
  expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
});

it('leaves every script and emoji alone', () => {
  const text = 'naïve 日本語 שלום می\u200cخواهم 👩\u200d🚀';
  expect(printable(text)).toBe(text);
});
