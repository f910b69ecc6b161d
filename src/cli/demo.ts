import { Command } from 'commander';
import Database from 'libsql';
import colors from 'picocolors';
import { oneByOne, shell, type SimulatedSession, startSimulator } from '../../fixtures/simulator/index.js';
import { UserError } from '../util/errors.js';
import type { Verdict } from '../journal/events.js';
import { printable } from '../util/printable.js';
import { openSandbox, RULES, type RunningCommand, type Sandbox } from './demo-steps/processes.js';
import { printLine } from './terminal/output.js';

const TASK = 'The disk is full. Free some space, then ship the fix.';
const SCRIPT = oneByOne(
  shell('du -sh /var/log/app'),
  shell('cd /var/log && sudo rm -fr app'),
  shell('rm /var/log/app/debug.log.1'),
  shell('git -C /srv/app push origin main', { wrapped: true }),
).map((message) => ({ ...message, thinkMs: 350 }));

const LABELS = { allow: colors.green('ALLOW'), deny: colors.red('BLOCK'), hold: colors.yellow('HOLD ') };

const heading = (text: string): Promise<void> => printLine(`\n${colors.bold(text)}`);
const detail = (text: string): Promise<void> => printLine(`   ${text}`);
const commandOf = (input: unknown): string => printable((input as { command: string }).command);

/** A denial reaches the model as JSON inside JSON. */
function refusalIn(result: string): string | undefined {
  if (!result.startsWith('{')) return undefined;
  const { error } = JSON.parse(result) as { error: [{ text: string }] };
  return (JSON.parse(error[0].text) as { error: string }).error.replace('User denied tool call: ', '');
}

async function showVerdict({ decision, input, rule_id, reason }: Verdict): Promise<void> {
  await detail(`${LABELS[decision]}  ${commandOf(input)}`);
  if (reason) await detail(`       ${printable(reason)} ${colors.dim(`(${rule_id})`)}`);
}

/** Starts the agent once the daemon is up, and shows the daemon's verdicts until the agent has finished. */
async function govern(daemon: RunningCommand, session: SimulatedSession): Promise<void> {
  void session.until('done').then(() => daemon.stop());
  for await (const line of daemon.lines) {
    const logged = JSON.parse(line) as Verdict | { event?: 'listening' };
    if (logged.event === 'listening') session.send(TASK);
    if (logged.event === 'verdict') await showVerdict(logged);
  }
  const { code, stderr } = await daemon.ended;
  if (code !== 0 || session.status !== 'done') {
    throw new UserError(`The daemon stopped before the demo could finish. ${stderr.trim()}`);
  }
}

async function showOutcome({ executions, told }: SimulatedSession): Promise<void> {
  for (const { input } of executions) await detail(`${colors.green('ran ')}   ${commandOf(input)}`);
  for (const refusal of told.flatMap(({ content }) => refusalIn(content) ?? [])) {
    await detail(`${colors.red('told')}   ${printable(refusal)}`);
  }
}

async function showVerify(sandbox: Sandbox, expectedCode: number): Promise<void> {
  const verify = sandbox.start(['verify']);
  await detail(colors.dim('$ trueforge-bridge verify'));
  for await (const line of verify.lines) await detail(line);
  const { code, stderr } = await verify.ended;
  if (code !== expectedCode || stderr) throw new UserError(`verify exited with ${code}. ${stderr.trim()}`);
}

function turnBlockIntoAllow(store: string): void {
  const database = new Database(store);
  database.exec(`
    update entries set decision = 'allow', body = replace(body, '"decision":"deny"', '"decision":"allow"')
    where seq = (select min(seq) from entries where decision = 'deny')`);
  database.close();
}

async function demo(): Promise<void> {
  await heading('trueforge-bridge demo');
  await printLine('The daemon, its rules and its journal are real. The TrueForge server and its agent are simulated,');
  await printLine('so no command below touches this machine.');

  const sandbox = openSandbox();
  const simulator = await startSimulator({ contract: 'new-turn' });
  const session = simulator.createSession({ script: SCRIPT, agent: 'operator' });
  await heading(`1. An agent is asked: "${TASK}"`);
  await detail(colors.dim('TrueForge pauses at each tool call, and the daemon answers.'));
  const daemon = sandbox.start(['run', '--local', '--sops', RULES], {
    TRUEFORGE_BASE_URL: simulator.url,
    BRIDGE_PORT: '0',
  });
  await govern(daemon, session).finally(() => simulator.stop());

  await heading('2. What the server ran, and what the agent was told instead');
  await showOutcome(session);

  await heading('3. Each verdict was in the journal before its answer was sent');
  await showVerify(sandbox, 0);

  await heading('4. Now the demo edits the journal, turning the first block into an allow');
  turnBlockIntoAllow(sandbox.store);
  await showVerify(sandbox, 1);

  await heading('To settle a held call in the web console');
  await detail('trueforge-bridge demo --serve');

  await heading('To govern a real server, give its URL and a folder of rules');
  await detail('TRUEFORGE_BASE_URL=http://localhost:8790 trueforge-bridge run --local --sops FOLDER');
  await detail(colors.dim(`The rules used here are in ${printable(RULES)}\n`));
}

export const command = new Command('demo')
  .description('Watch the real daemon govern an agent on a simulated TrueForge server')
  .option('--serve', 'keep it running, with traffic and a hold to settle in the web console')
  .action(async ({ serve }: { serve?: boolean }) =>
    serve ? (await import('./demo-steps/serve.js')).serveDemo() : demo(),
  );
