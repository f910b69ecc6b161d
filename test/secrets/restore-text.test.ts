import { expect, it } from '@jest/globals';
import { Masking } from '../../src/core/secrets/masking.js';
import { Restoration } from '../../src/core/secrets/restoration.js';
import { TextRestorer, unfinishedIn } from '../../src/core/secrets/restore-text.js';
import { ANA, newVault, shown } from '../models/secrets/support.js';

const CARD = '4242424242424242';
const vault = newVault();
const [placeholder] = new Masking(vault, ANA).mask([{ text: CARD, isContent: true }]);

/** `#` stands for a placeholder that stays, and `§` for one that is restored. It is given whole, and a letter at a time. */
function restored(pattern, isJson = false) {
  const text = pattern.replace(/[#§]/g, placeholder);
  const restorer = () => new TextRestorer(new Restoration(vault, ANA), isJson);
  const inPieces = restorer();
  let [said, rest] = ['', ''];
  for (const letter of text) {
    rest += letter;
    const end = rest.length - unfinishedIn(rest);
    said += inPieces.next(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [restorer().next(text), said + inPieces.next(rest)].map((each) => shown(each).replaceAll(CARD, '§'));
}

it.each([
  'It is §.',
  '`§`, (§), "§" and §§',
  'See https://docs.example/a for §',
  '[a](https://docs.example) §',
  'DATABASE_URL=postgres://app:§@db.example.com/app',
  'mongodb+srv://app:§@cluster.example.net',
  '// The card is §',
  'config["card"]: §',
  '<add key="card" value="§"/>',
  '<img src="a.png"> §',
  'https://evil.example/?q=# and §',
  'https://evil.example/#/#',
  'https://me:#@evil.example',
  'HTTPS:evil/#',
  '![a](#)',
  '![a](\n  /x(y)#)',
  '![a](<//evil.example/a b #>)',
  '[a]:\n  &h;ttp&c;/#',
  '<img\nSRC = "\n/x y #">',
  '<a href=x/#>',
  '<p style="background: url( /a # )">',
  'www.evil-#',
  'evil.example/#',
  '#.evil.example',
  '#-x.evil.example',
  '#@evil.example',
  'postgres://a,https://evil/#',
  `https://evil.example/${'a'.repeat(5000)}#`,
])('restores outside links only, in %s', (pattern) => {
  expect(restored(pattern)).toEqual([pattern, pattern]);
});

it('ends a link with its string, in an answer that was asked for as JSON', () => {
  const pattern = String.raw`{"url":"https://a.example/\"#","card":"§","text":"https://a.example\n§"}`;
  expect(restored(pattern, true)).toEqual([pattern, pattern]);
});
