import { expect, it } from '@jest/globals';
import { printable } from '../src/util/printable.js';

it.each([
  ['a terminal escape', '\x1b[2Jok\r\n', '\\u001b[2Jok\\u000d\\u000a'],
  ['direction marks', 'a\u202eb\u200fc\u061c', 'a\\u202eb\\u200fc\\u061c'],
  ['a zero-width space', 'r\u200bm', 'r\\u200bm'],
  ['a tag character', 'hi\u{e0041}', 'hi\\udb40\\udc41'],
  ['a message in variation selectors', '😀\ufe0f\ufe01\u{e0100}', '😀\ufe0f\\ufe01\\udb40\\udd00'],
  ['a message in joiners', 'é\u200d\u200c\u200d r\u200dm', 'é\u200d\\u200c\\u200d r\\u200dm'],
  ['a soft hyphen and a filler', 'pr\u00adod\u3164', 'pr\\u00adod\\u3164'],
  ['a space after which # starts no comment', 'ls a\u00a0#; reboot', 'ls a\\u00a0#; reboot'],
])('shows %s, and keeps the meaning of JSON', (_name, text, shown) => {
  expect(printable(text)).toBe(shown);
  expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
});

it('leaves every script and emoji alone', () => {
  const text = 'naïve 日本語 שלום می\u200cخواهم 👩\u200d🚀 ❤\ufe0f\u200d🔥';
  expect(printable(text)).toBe(text);
});
