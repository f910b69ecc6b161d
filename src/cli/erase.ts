import { createInterface } from 'node:readline/promises';
import { Command, Option } from 'commander';
import { maskText } from '../core/input/mask.js';
import type { Selection } from '../journal/erasure/eraser.js';
import type { Store } from '../journal/store/open.js';
import { ErasePlan } from '../service/retention/erase-plan.js';
import { erase, type Erased } from '../service/retention/erase.js';
import { signingKey } from '../service/settings/signing-key.js';
import { UserError } from '../util/errors.js';
import { printable } from '../util/printable.js';
import { reasonOption } from './access/controls-access.js';
import { stamp, withStore } from './access/store.js';
import { compactOption } from './options/compact-option.js';
import { note, printJson, say } from './terminal/output.js';
import { withProgress } from './terminal/progress.js';
import { counted } from './terminal/text.js';
import { stringifyJson } from '../util/json.js';

/** Shorter text would match nearly every call. */
const SHORTEST_TEXT = 3;
const LONGEST_TEXT = 10_000;

interface Options extends Partial<Record<Selection['selector'], string>> {
  readonly reason?: string;
  readonly yes?: boolean;
  readonly compact?: boolean;
  readonly json?: boolean;
}

function selectionOf(options: Options): Selection {
  const selector = (['session', 'user', 'text'] as const).find((name) => options[name] !== undefined);
  if (!selector) throw new UserError('Say what to erase, with one of --session, --user and --text.');
  const value = options[selector]!.trim();
  if (value === '') throw new UserError(`--${selector} is empty.`);
  if (value.length > LONGEST_TEXT)
    throw new UserError(`--${selector} is over ${LONGEST_TEXT} characters. Give a part.`);
  if (selector === 'text' && value.length < SHORTEST_TEXT) {
    throw new UserError(`--text needs at least ${SHORTEST_TEXT} characters, or it would match nearly every call.`);
  }
  return { selector, value };
}

const entriesCounted = (count: number): string =>
  `${count.toLocaleString('en-US')} ${count === 1 ? 'entry' : 'entries'}`;

async function preview(plan: ErasePlan): Promise<string[]> {
  const holds = (await plan.openHolds()).length;
  const kinds = [...plan.kinds].map(([kind, count]) => `${count} ${kind}`).join(', ');
  const examples = plan.examples.map((call) =>
    'input' in call ? `  ${call.at}  ${call.session_id}  ${call.tool} ${stringifyJson(call.input)}` : '',
  );
  return [
    plan.entries === 0
      ? 'No entry in the store has anything of that left to erase. Views, findings and free space will still be searched.'
      : `This erases ${entriesCounted(plan.entries)} of ${counted(plan.sessions.size, 'session')}: ${kinds}.`,
    ...examples.map((line) => printable(line).slice(0, 200)),
    ...(holds > 0 ? [`It denies ${counted(holds, 'open hold')}.`] : []),
  ];
}

async function isConfirmed(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  process.stderr.write('It cannot be undone. Erase? [y/N] ');
  for await (const answer of terminal) {
    terminal.close();
    return /^y(es)?$/i.test(answer.trim());
  }
  process.stderr.write('\n');
  return false;
}

async function caveats(store: Store, { left, wiped }: Erased): Promise<string[]> {
  const unwiped = store.replicated
    ? "The old rows are gone from every query, but may be in PostgreSQL's files until their space is reused. Run this again with --compact, which holds up writers meanwhile."
    : `A reader kept ${store.name}-wal from being emptied, so old pages may still be in it. Run this again once that has finished.`;
  return [
    ...left.map((place) => `It is still in ${place}.`),
    ...(wiped ? [] : [unwiped]),
    ...((await store.archivedSeq()) > 0 ? ['Archive files are not changed.'] : []),
  ];
}

async function run(options: Options): Promise<void> {
  const selection = selectionOf(options);
  const reason = maskText(options.reason?.trim() ?? '');
  if (reason === '') throw new UserError('Say why, with --reason. It goes on the record.');
  await withStore(async (store) => {
    const plan = await withProgress((onProgress) => ErasePlan.of(store, selection, onProgress));
    if (plan.eraser.isIn(options.reason!)) {
      throw new UserError(
        `--reason holds the ${selection.selector} to be erased, and would keep it on the record. Reword it.`,
      );
    }
    const shown = await preview(plan);
    if (!options.json) await say(...shown);
    else if (!options.yes) shown.forEach(note);
    if (!options.yes && !(await isConfirmed())) throw new UserError('Nothing was erased. Answer "yes", or give --yes.');

    const how = { by: stamp().by, reason, signer: signingKey({ create: true }), compact: options.compact === true };
    const erased = await withProgress((onProgress) => erase(store, plan, { ...how, onProgress }));
    if (!erased.wiped && !store.replicated) process.exitCode = 1;
    if (options.json) await printJson(erased);
    else await say(`Erased ${entriesCounted(erased.entries)}.`, ...(await caveats(store, erased)));
  });
}

const selector = (name: Selection['selector'], value: string, description: string): Option =>
  new Option(`--${name} <${value}>`, description).conflicts(
    ['session', 'user', 'text'].filter((other) => other !== name),
  );

export const command = new Command('erase')
  .description('Permanently remove arguments and personal details from the journal')
  .addOption(selector('session', 'id', 'erase one session'))
  .addOption(selector('user', 'name', 'erase one user or member, and every mention of their name'))
  .addOption(selector('text', 'text', 'erase every call that contains this text, in any letter case'))
  .addOption(reasonOption())
  .option('--yes', 'do not ask first')
  .addOption(compactOption())
  .option('--json', 'print the result as JSON')
  .action(run);
