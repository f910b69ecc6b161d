import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { ROOT } from '../support/cli.js';
import { filesLike, read } from './pages.js';

const prose = (path) => read(path).replace(/^```.*?^```$/gms, '');

/** A heading's anchor, as GitHub makes it. */
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');

const anchorsIn = (path) => [...prose(path).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => anchorOf(heading));

function resolves({ from, link, folder }) {
  const [file, anchor] = link.split('#');
  const path = file ? join(folder, file) : from;
  return existsSync(join(ROOT, path)) && (anchor === undefined || anchorsIn(path).includes(anchor));
}

const broken = (links) => links.filter((each) => !resolves(each)).map(({ from, link }) => `${from}: ${link}`);

it('has a file and a heading for every relative link in the Markdown files', () => {
  const links = filesLike('*.md', 'docs/**/*.md', '{fixtures,deploy,bench,test}/**/README.md').flatMap((from) =>
    [
      ...prose(from)
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\((?!\w+:)([^)\s]+)\)/g),
    ].map(([, link]) => ({ from, link, folder: dirname(from) })),
  );
  expect(links.length).toBeGreaterThan(100);
  expect(broken(links)).toEqual([]);
});

it('has every page that a message or a comment names', () => {
  const links = filesLike(
    '{src,streams,operators,bench,scripts,deploy}/**/*.{ts,tsx,js,yaml}',
    '!**/*.test.yaml',
  ).flatMap((from) =>
    [...read(from).matchAll(/(?<![`\w/])docs\/[\w-]+\.md(?:#[\w-]+)?/g)].map(([link]) => ({ from, link, folder: '.' })),
  );
  expect(links.length).toBeGreaterThan(3);
  expect(broken(links)).toEqual([]);
});
