import Database from 'libsql';
import colors from 'picocolors';
import { concatMap, lastValueFrom, take } from 'rxjs';
import type { Verdict } from '../../journal/events.js';
import { UserError } from '../../util/errors.js';
import { printable } from '../../util/printable.js';
import { printLine } from '../terminal/output.js';
import type { Sandbox } from './processes.js';
import { CALLS_A_SCENE, commandOf, SCENES } from './scenes.js';
import { RULES, type Stage } from './stage.js';

const LABELS = { allow: colors.green('ALLOW'), deny: colors.red('BLOCK'), hold: colors.yellow('HOLD ') };

export const heading = (text: string): Promise<void> => printLine(`\n${colors.bold(text)}`);
const detail = (text: string): Promise<void> => printLine(`   ${text}`);

async function showVerdict({ decision, tool, input, reason }: Verdict): Promise<void> {
  await detail(`${LABELS[decision]}  ${printable(commandOf(input) ?? `${tool} ${JSON.stringify(input)}`)}`);
  if (reason) await detail(`       ${printable(reason)}`);
}

async function showVerify(sandbox: Sandbox, expectedCode: number): Promise<void> {
  const verify = sandbox.start(['verify']);
  const lines: string[] = [];
  for await (const line of verify.lines) lines.push(line);
  const { code, stderr } = await verify.ended;
  if (code !== expectedCode || stderr) throw new UserError(`verify exited with ${code}. ${stderr.trim()}`);
  // The other lines are hashes and keys.
  await detail(lines[0] ?? '');
}

function turnBlockIntoAllow(store: string): void {
  const database = new Database(store);
  database.exec(`
    update entries set decision = 'allow', body = replace(body, 'deny"', 'allow"')
    where seq = (select min(seq) from entries where decision = 'deny')`);
  database.close();
}

/** Shows each adapter at work, and then that the journal gives away an edit. */
export async function tour(stage: Stage): Promise<void> {
  for (const [index, scene] of SCENES.entries()) {
    await heading(`${index + 1}. ${scene.title}`);
    const shown = lastValueFrom(stage.verdicts.pipe(take(CALLS_A_SCENE), concatMap(showVerdict)));
    const [outcome] = await Promise.all([scene.play(stage), shown]);
    await detail(colors.dim(printable(outcome)));
  }
  await stage.close();

  await heading('Every verdict is in one journal, which "trueforge-bridge verify" checks');
  await showVerify(stage.sandbox, 0);
  await detail(colors.dim('Now the demo edits the journal, and turns the first block into an allow.'));
  turnBlockIntoAllow(stage.sandbox.store);
  await showVerify(stage.sandbox, 1);

  await heading('Next');
  await detail('trueforge-bridge demo --serve   watch live calls in the console, and approve a held one');
  await detail('trueforge-bridge init           write a first rule in your own project');
  await detail(colors.dim(`The rules used here are in ${printable(RULES)}\n`));
}
