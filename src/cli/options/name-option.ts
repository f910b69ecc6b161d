import { InvalidArgumentError } from 'commander';

/** Plain ASCII, so that no name in the journal can be made to look like another. */
export function parseName(text: string): string {
  if (/^[a-z\d][\w.@+-]{0,63}$/i.test(text)) return text;
  throw new InvalidArgumentError('Use up to 64 of A-Z, a-z, 0-9 and . _ @ + -, starting with a letter or digit.');
}
