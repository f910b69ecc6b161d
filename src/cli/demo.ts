import { Command } from 'commander';
import Database from 'libsql';
import colors from 'picocolors';
import { lastValueFrom, toArray } from 'rxjs';
import { oneByOne, shell, type SimulatedSession, startSimulator } from '../../fixtures/simulator/index.js';
import type { Frame } from '../adapters/trueforge/api/frames.js';
import { UserError } from '../util/errors.js';
import type { Verdict } from '../journal/events.js';
import { printable } from '../util/printable.js';
import { chat, gatewaySettings, SERVE, untilReady } from './demo-steps/chat.js';
import {
  type Addresses,
  addressesIn,
  type Listening,
  openSandbox,
  RULES,
  type RunningCommand,
  type Sandbox,
} from './demo-steps/processes.js';
import { printLine } from './terminal/output.js';
import { counted } from './terminal/text.js';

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

async function ask({ address, gateway }: Addresses, sessionId: string): Promise<Frame[]> {
  await untilReady(address);
  return lastValueFrom(chat(gateway, sessionId, TASK).pipe(toArray()));
}

/** Sends the task once the gateway is up, and shows its verdicts until the answer has ended. */
async function govern(serve: RunningCommand, session: SimulatedSession): Promise<void> {
  let answer: Promise<Frame[]> | undefined;
  const sources = new Set<string>();
  for await (const line of serve.lines) {
    const logged = JSON.parse(line) as Verdict | Listening | { event?: undefined };
    if (logged.event === 'listening') {
      answer = ask(addressesIn(logged), session.id).finally(() => serve.stop());
      // A failure is thrown below, once the log has ended.
      answer.catch(() => undefined);
    } else if (logged.event === 'verdict') {
      sources.add(logged.source);
      await showVerdict(logged);
    }
  }
  const { code, stderr } = await serve.ended;
  const frames = code === 0 && (await answer);
  if (!frames || session.status !== 'done') {
    throw new UserError(`The gateway stopped before the demo could finish. ${stderr.trim()}`);
  }
  const count = (wanted: string): number => frames.filter(({ type }) => type === wanted).length;
  const seen = `${counted(count('turn.done'), 'answer')} and ${counted(count('tool.approval_required'), 'request')} for approval`;
  await detail(colors.dim(`Judged by the ${[...sources].join(' and the ')}. The client saw ${seen}.`));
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
    update entries set decision = 'allow', body = replace(body, 'deny"', 'allow"')
    where seq = (select min(seq) from entries where decision = 'deny')`);
  database.close();
}

async function demo(): Promise<void> {
  await heading('trueforge-bridge demo');
  await printLine('The gateway, its rules and its journal are real. The TrueForge server and its agent are simulated,');
  await printLine('so no command below touches this machine.');

  const sandbox = openSandbox();
  const simulator = await startSimulator({ contract: 'new-turn' });
  const session = simulator.createSession({ script: SCRIPT, agent: 'operator' });
  await heading(`1. An agent is asked: "${TASK}"`);
  await detail(
    colors.dim('The message goes through the gateway. TrueForge pauses at each tool call, and the gateway answers.'),
  );
  await govern(sandbox.start(SERVE, gatewaySettings(simulator.url)), session).finally(() => simulator.stop());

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
  await detail('TRUEFORGE_BASE_URL=http://localhost:8790 trueforge-bridge serve --sops FOLDER');
  await detail('Then open the chat at http://127.0.0.1:8796, and give SDK clients the same address.');
  await detail(colors.dim(`The rules used here are in ${printable(RULES)}\n`));
}

export const command = new Command('demo')
  .description('Watch the real gateway govern an agent on a simulated TrueForge server')
  .option('--serve', 'keep it running, with traffic and a hold to settle in the web console')
  .action(async ({ serve }: { serve?: boolean }) =>
    serve ? (await import('./demo-steps/serve.js')).serveDemo() : demo(),
  );
