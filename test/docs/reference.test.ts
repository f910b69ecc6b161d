import { execFileSync } from 'node:child_process';
import { expect, it } from '@jest/globals';
import { KNOWN_KEYS } from '../../src/policy/reading/keys.js';
import { ROOT } from '../support/cli.js';
import { filesLike, firstColumn, read } from './pages.js';

const source = filesLike('{src,streams,operators}/**/*.ts').map(read).join('\n');

/** The variables whose names the source puts together, by the text that does so. */
const COMPUTED = {
  '`BRIDGE_${name.toUpperCase()}_URL`': ['OPENAI', 'ANTHROPIC', 'GOOGLE'].map((name) => `BRIDGE_${name}_URL`),
  'BRIDGE_UPSTREAM_(\\w+)_URL': ['BRIDGE_UPSTREAM_<NAME>_URL'],
  'UPSTREAM_\\\\w+)_API_KEY': ['OPENAI', 'ANTHROPIC', 'GOOGLE', 'UPSTREAM_<NAME>'].map(
    (name) => `BRIDGE_${name}_API_KEY`,
  ),
  '`BRIDGE_OIDC_${role.toUpperCase()}_GROUPS`': ['ADMIN', 'APPROVE', 'READ'].map(
    (role) => `BRIDGE_OIDC_${role}_GROUPS`,
  ),
  "receiverAt('BRIDGE_WEBHOOK')": ['BRIDGE_WEBHOOK_URL'],
  '(BRIDGE_WEBHOOK_GROUP_(.+))_URL': ['URL', 'SECRET'].map((end) => `BRIDGE_WEBHOOK_GROUP_<NAME>_${end}`),
  '`OTEL_EXPORTER_OTLP_${word}`': ['OTEL_EXPORTER_OTLP_ENDPOINT', 'OTEL_EXPORTER_OTLP_PROTOCOL'],
  '`OTEL_${signal}_EXPORTER`': ['OTEL_TRACES_EXPORTER', 'OTEL_LOGS_EXPORTER'],
  "setting('SESSION_ID'": ['INTUTIC_SESSION_ID'],
};

const found = (pattern) => [...source.matchAll(pattern)].map(([, name]) => name);
const sorted = (names) => [...new Set(names)].sort();

it('lists every variable that the source reads, and no other', () => {
  const ours = found(/'((?:BRIDGE|INTUTIC|TRUEFORGE|OTEL)_[A-Z_]*[A-Z])'/g).filter((name) => name !== 'BRIDGE_WEBHOOK');
  const anyone = found(/(?:\benv\.|\b(?:variable|\w+Variable)\(')([A-Z][A-Z_]+)\b/g);
  const computed = Object.entries(COMPUTED).flatMap(([text, names]) => (source.includes(text) ? names : []));
  expect(sorted(firstColumn('docs/settings.md'))).toEqual(sorted([...ours, ...anyone, ...computed]));
});

it('lists every rule key, and no other', () => {
  const page = 'docs/rule-keys.md';
  expect(KNOWN_KEYS.filter((key) => !read(page).includes(`\`${key}\``))).toEqual([]);
  expect(firstColumn(page).filter((key) => !KNOWN_KEYS.includes(key))).toEqual([]);
});

it('has the page of commands that "npm run docs" writes', () => {
  const page = execFileSync(process.execPath, ['scripts/render-commands.js'], { cwd: ROOT, encoding: 'utf8' });
  expect(read('docs/commands.md')).toBe(page);
});
