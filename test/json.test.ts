import fc from 'fast-check';
import { ExactNumber, parseJson, parseNumber, stringifyJson } from '../src/util/json.js';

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

  test('finds a number that would be rounded wherever it stands, and takes no text for one', () => {
    const digits = fc.stringMatching(/^-?[1-9]\d{0,20}(\.\d{1,20})?([eE][+-]?\d{1,3})?$/, { size: 'medium' });
    const text = fc.string({ unit: fc.constantFrom(...':,[ .eE+-', '1', '12345678'), maxLength: 12 });
    const property = fc.property(digits, text, fc.constantFrom('', ' ', '\n\t'), (number, before, gap) => {
      const exact = parseNumber(number);
      expect(parseJson(`["${before}",${gap}${number}]`)).toEqual([before, exact]);
      expect(parseJson(`{"${before}":${gap}${number}${gap}}`)).toEqual({ [before]: exact });
      expect(parseJson(gap + number)).toEqual(exact);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test('indents', () => {
    expect(stringifyJson(parseJson('{"a":1234567890123456789}'), 2)).toBe('{\n  "a": 1234567890123456789\n}');
  });
});
