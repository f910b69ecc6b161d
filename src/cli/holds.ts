import { Command } from 'commander';
import colors from 'picocolors';
import { actorName } from '../journal/control-events.js';
import type { ListedHold } from '../core/holds/controls.js';
import type { Decided } from '../core/holds/outcome.js';
import { NOT_RELEASED } from '../core/holds/settlements.js';
import { needsUser } from '../journal/events.js';
import { quorumText } from '../policy/quorum.js';
import { UserError } from '../util/errors.js';
import { printable, toolLabel } from '../util/printable.js';
import { controls, notBlank, reasonOption } from './access/controls-access.js';
import { note, printJson, printLine, say } from './terminal/output.js';
import { stringifyJson } from '../util/json.js';

const LABEL_WIDTH = 11;
const RUNS = 'once: at approval if the agent still waits, or else when it makes this call again';

/** Nothing is cut, since an approver answers for all of it. */
function holdText(hold: ListedHold): string {
  const { hold_id = '', agent, rule_id, reason, warnings = [], approvals = [] } = hold;
  const needed = approvals.at(-1)?.still_needed ?? hold.quorums;
  const [firstLine = '', ...lines] = stringifyJson(hold.input, 2).split('\n');
  const rows: [string, string][] = [
    ['session', agent === null ? hold.session_id : `${hold.session_id} (agent ${agent})`],
    ...(hold.user && (hold.source === 'gateway' || hold.user !== hold.member)
      ? [['user', hold.user] as [string, string]]
      : []),
    ...(hold.member ? [['member', hold.member] as [string, string]] : []),
    ['why', `[${rule_id}] ${reason}`],
    ...warnings.map((warning): [string, string] => ['warning', `[${warning.rule_id}] ${warning.reason}`]),
    ...approvals.map(({ by, at }): [string, string] => ['approved', `by ${actorName(by)} at ${at}`]),
    ...(needed ? [['needs', quorumText(needed)] as [string, string]] : []),
    ['held', `${hold.at}, until ${hold.expires_at}`],
    ...(hold.repeatable ? [['runs', RUNS] as [string, string]] : []),
    ['tool', toolLabel(hold)],
    ['arguments', firstLine],
    ...lines.map((line): [string, string] => ['', line]),
  ];
  const body = rows.map(([label, text]) => `  ${colors.dim(label.padEnd(LABEL_WIDTH))}${printable(text)}`);
  return [colors.yellow(printable(hold_id)), ...body, ''].join('\n');
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const holds = await controls().holds();
  for (const hold of holds) await (json ? printJson(hold) : printLine(holdText(hold)));
  if (holds.length === 0 && !json) note('No call is waiting for a person.');
}

const NEXT = {
  approvers: '',
  step: ' That is carried out once the other held calls of its step are decided.',
  daemon: ' That takes effect once the watcher is running and no other call of that step waits for a person.',
  gateway: " The gateway will carry that out when it can. The chat's owner may have to open the chat again.",
  repeat: ' The agent is no longer waiting for it.',
  nothing: '',
};

const outcomeText = ({ decision, outcome, waits_for = 'nothing', usable_until }: Decided): string =>
  `${decision.approved ? 'Approved' : 'Denied'} ${decision.hold_id} as ${actorName(decision.by)}.${NEXT[waits_for]}` +
  (decision.event === 'hold_approval' ? ` It still needs the approval of ${quorumText(decision.still_needed)}.` : '') +
  (usable_until
    ? ` The call runs once if the agent makes it again before ${usable_until}, and the rules still allow it.`
    : '') +
  (outcome && needsUser(outcome) ? ' The call runs only if the chat user now confirms it.' : '');

async function decide(
  word: 'approve' | 'deny',
  id: string,
  { reason, json }: { reason?: string; json?: boolean },
): Promise<void> {
  const decided = await controls().decide(id, word, reason);
  if (json) await printJson(decided);
  const { outcome } = decided;
  if (outcome && (outcome.decision === 'allow') !== (word === 'approve')) {
    const ending = outcome.decision === 'allow' ? 'allowed' : 'denied';
    throw new UserError(`Your decision is recorded, but the call was ${ending}: [${outcome.code}] ${outcome.reason}`);
  }
  if (word === 'approve' && decided.waits_for === 'nothing') {
    throw new UserError(`Your decision is recorded, but it has no effect. ${NOT_RELEASED.reason}`);
  }
  if (!json) await say(outcomeText(decided));
}

export const command = new Command('holds').description('List, approve or deny the calls that wait for a person');

command
  .command('list')
  .description('Show each waiting call in full, oldest first')
  .option('--json', 'print one JSON object per line')
  .action(list);

for (const [word, description] of [
  ['approve', 'Let this one call run, if it is unchanged and no rule blocks it'],
  ['deny', 'Refuse the call, and tell the agent the reason'],
] as const) {
  command
    .command(word)
    .description(description)
    .argument('<id>', 'the hold, as "holds list" shows it', notBlank)
    .addOption(reasonOption())
    .option('--json', 'print the decision and its outcome as JSON')
    .action((id: string, options: { reason?: string; json?: boolean }) => decide(word, id, options));
}
