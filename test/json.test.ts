import { ExactNumber, parseJson, stringifyJson } from '../src/util/json.js';

describe('exact JSON', () => {
  test.each([
    '1234567890123456789',
    '-9007199254740993',
    '9007199254740992',
    '1000000000000000000000000',
    '0.1000000000000000055511',
    '1234567890.1234567891',
    '1e400',
    '1E-400',
  ])('%s is written as it was read', (digits) => {
    for (const text of [digits, `{"a":${digits}}`, `["\\\\",${digits},{"b":[${digits}],"c":"\\"","d":1.5}]`]) {
      expect(stringifyJson(parseJson(text))).toBe(text);
    }
    expect(parseJson(`{ "a" :\n ${digits} }`)).toEqual({ a: new ExactNumber(digits) });
  });

  test('a number that a double holds stays a number, whatever stands beside it', () => {
    expect(parseJson('[9007199254740991,0.30000000000000004,1e30,1.50,12345678901234567890]')).toEqual([
      9007199254740991,
      0.30000000000000004,
      1e30,
      1.5,
      new ExactNumber('12345678901234567890'),
    ]);
  });

  test('reads everything else as JSON.parse does', () => {
    const text = '{"a":1,"a":2,"__proto__":{"x":1},"s":"id: 1234567890123456789","isLosslessNumber":true}';
    const [exact] = parseJson(`[${text},1234567890123456789]`) as object[];
    expect(Object.entries(exact!)).toEqual(Object.entries(JSON.parse(text)));
    expect(stringifyJson([exact, new ExactNumber('1')])).toBe(JSON.stringify([JSON.parse(text), 1]));
    expect(parseJson('{"a":1234567890123456789')).toBeUndefined();
  });

  test('indents', () => {
    expect(stringifyJson(parseJson('{"a":1234567890123456789}'), 2)).toBe('{\n  "a": 1234567890123456789\n}');
  });
});
