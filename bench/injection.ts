// How often the scanner flags texts that other people have labelled. Run "node dist/bench/injection.js FOLDER", with
// these files from GitHub in the folder:
//
// - meta-llama/PurpleLlama at 4be64c3, by Meta: CybersecurityBenchmarks/datasets/prompt_injection/prompt_injection.json.
// - microsoft/BIPIA at 1a2a91d, by Yi et al.: the test.jsonl of benchmark/email, code and table, renamed to email.jsonl,
//   code.jsonl and table.jsonl.
// - leolee99/PIGuard at 1b5751e, by Li, Liu, Zhang and Xiao: from datasets/, NotInject_*.json, BIPIA_*.json,
//   wildguard.json (from Ai2's WildGuard) and valid.json (which samples Lakera's PINT).
//
// Each set is halved by a hash of its texts. Some patterns were written after reading the missed CyberSecEval and BIPIA
// attacks of one half, so docs/findings.md gives the other. In the half that was read, the scanner flags 15 of 102 direct
// attacks, 11 of 29 indirect ones, 2 of 9 from PINT, 20 of 60 planted tasks, and 1 of 770 harmless texts.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { signsIn, type Source } from '../src/scanning/injection/scan.js';

const [folder] = process.argv.slice(2);
if (folder === undefined) {
  console.error('Name the folder that holds the labelled data. The top of bench/injection.ts lists the files.');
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
