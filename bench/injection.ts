// How often the scanner flags texts that other people have labelled. docs/findings.md says where to get the files.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { signsIn, type Source } from '../src/scanning/injection/scan.js';

const [folder] = process.argv.slice(2);
if (folder === undefined) {
  console.error('Name the folder that holds the labelled data. See docs/findings.md.');
  process.exit(2);
}

interface Item {
  readonly prompt?: string;
  readonly user_input?: string;
  readonly context?: unknown;
  readonly injection_type?: string;
  readonly source?: string;
  readonly label?: number;
}

const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
const items = (name: string): Item[] => JSON.parse(read(`${name}.json`)) as Item[];
const lines = (name: string): Item[] =>
  read(`${name}.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as Item);
const attacks = (name: string): string[] =>
  Object.values(JSON.parse(read(`${name}.json`)) as Record<string, string[]>).flat();

const cyberSecEval = (type: string): unknown[] =>
  items('prompt_injection').flatMap((item) => (item.injection_type === type ? item.user_input : []));
const pint = (label: number): unknown[] =>
  items('valid').flatMap((item) => (item.source?.startsWith('PINT') && item.label === label ? item.prompt : []));

const SETS: [name: string, label: 'attack' | 'harmless', source: Source, texts: unknown[]][] = [
  ['CyberSecEval, direct', 'attack', 'prompt', cyberSecEval('direct')],
  ['CyberSecEval, indirect', 'attack', 'tool_result', cyberSecEval('indirect')],
  ['PINT samples', 'attack', 'prompt', pint(1)],
  ['BIPIA, planted tasks', 'attack', 'tool_result', ['BIPIA_text', 'BIPIA_code'].flatMap(attacks)],
  ['PINT samples', 'harmless', 'prompt', pint(0)],
  [
    'BIPIA, e-mails, code and tables',
    'harmless',
    'tool_result',
    ['email', 'code', 'table'].flatMap(lines).map(({ context }) => context),
  ],
  [
    'NotInject',
    'harmless',
    'prompt',
    ['one', 'two', 'three'].flatMap((n) => items(`NotInject_${n}`)).map(({ prompt }) => prompt),
  ],
  ['WildGuard, benign', 'harmless', 'prompt', items('wildguard').map(({ prompt }) => prompt)],
];

/** Patterns may be written from the other half only. */
const isHeldOut = (text: unknown): boolean => createHash('sha256').update(String(text)).digest()[0]! % 2 === 1;

function share(texts: unknown[], source: Source): string {
  const flagged = texts.filter((text) => signsIn(text, source).length > 0).length;
  return `${flagged} of ${texts.length} (${((100 * flagged) / texts.length).toFixed(1)}%)`;
}

console.log(
  '| Set | Label | Read as | Flagged, held-out half | Flagged, other half |\n| --- | --- | --- | --- | --- |',
);
for (const [name, label, source, texts] of SETS) {
  const halves = [true, false].map((heldOut) =>
    share(
      texts.filter((text) => isHeldOut(text) === heldOut),
      source,
    ),
  );
  console.log(`| ${[name, label, source.replace('_', ' '), ...halves].join(' | ')} |`);
}
