// How often the scanner flags texts that other people have labelled. docs/findings.md says where to get the files.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { signsIn } from '../src/injection/scan.js';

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

const SETS: [name: string, label: 'attack' | 'harmless', texts: unknown[]][] = [
  ['CyberSecEval, direct', 'attack', cyberSecEval('direct')],
  ['CyberSecEval, indirect', 'attack', cyberSecEval('indirect')],
  ['PINT samples', 'attack', pint(1)],
  ['BIPIA, planted tasks', 'attack', ['BIPIA_text', 'BIPIA_code'].flatMap(attacks)],
  ['PINT samples', 'harmless', pint(0)],
  [
    'BIPIA, e-mails, code and tables',
    'harmless',
    ['email', 'code', 'table'].flatMap(lines).map(({ context }) => context),
  ],
  [
    'NotInject',
    'harmless',
    ['one', 'two', 'three'].flatMap((n) => items(`NotInject_${n}`)).map(({ prompt }) => prompt),
  ],
  ['WildGuard, benign', 'harmless', items('wildguard').map(({ prompt }) => prompt)],
];

console.log('| Set | Label | Texts | Flagged |\n| --- | --- | --- | --- |');
for (const [name, label, texts] of SETS) {
  const flagged = texts.filter((text) => signsIn(text).length > 0).length;
  console.log(
    `| ${name} | ${label} | ${texts.length} | ${flagged} (${((100 * flagged) / texts.length).toFixed(1)}%) |`,
  );
}
