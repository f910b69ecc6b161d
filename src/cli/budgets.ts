import { Command } from 'commander';
import { UserError } from '../util/errors.js';
import type { Account } from '../journal/proxy-events.js';
import { existingKey } from '../core/keys/issue.js';
import { type Keyring, keyringFold } from '../core/keys/keyring.js';
import { accountId, PERIODS } from '../insights/spend/accounts.js';
import { dollars } from '../insights/spend/dollars.js';
import { budgetStatuses, ledgerFold } from '../insights/spend/ledger.js';
import { budgetEvents, type Limits, withLimits } from './access/budget-options.js';
import { parseName } from './options/name-option.js';
import { ownWorkspace } from '../service/settings/environment.js';
import { printRows } from './terminal/rows.js';
import { changeState, readState } from './access/store.js';

interface Target {
  workspace?: string;
  member?: string;
  key?: string;
  json?: boolean;
}

/** A budget for a mistyped name would limit nothing, so the name must be one that requests can have. */
function accountOf(keyring: Keyring, { workspace: named, member, key }: Target): Account {
  if (key !== undefined) {
    if (named ?? member) throw new UserError('A budget covers one thing. Pass --key alone, or leave it out.');
    const { name, role } = existingKey(keyring, key);
    if (role !== 'proxy') throw new UserError(`${name} is not a virtual key, so it spends nothing.`);
    return { scope: 'key', key: name };
  }
  const fix = 'Make the key first; "trueforge-bridge keys list" shows the names.';
  const keys = Object.values(keyring).filter((each) => each.role === 'proxy');
  if (member === undefined) {
    const workspace = named ?? ownWorkspace();
    if (workspace === ownWorkspace() || keys.some((each) => each.workspace === workspace)) {
      return { scope: 'workspace', workspace };
    }
    throw new UserError(`No virtual key belongs to the workspace ${workspace}. ${fix}`);
  }
  const theirs = keys.filter((each) => each.member === member && (named ?? each.workspace) === each.workspace);
  const [workspace, another] = new Set(theirs.map((each) => each.workspace));
  if (another) throw new UserError(`${member} is a member of several workspaces. Name one with --workspace.`);
  if (workspace) return { scope: 'member', workspace, member };
  throw new UserError(`No virtual key belongs to the member ${member}${named ? ` of ${named}` : ''}. ${fix}`);
}

async function list({ json }: { json?: boolean }, only?: Account): Promise<void> {
  const all = budgetStatuses(await readState(ledgerFold), new Date().toISOString());
  await printRows(only ? all.filter((budget) => accountId(budget) === accountId(only)) : all, {
    json,
    empty: only ? `The ${accountId(only)} has no budget.` : 'There are no budgets.',
    head: ['FOR', 'PERIOD', 'LIMIT', 'USED', 'RESERVED', 'LEFT'],
    cells: (budget) => [
      accountId(budget),
      budget.period,
      ...[budget.limit_usd, budget.used_usd, budget.reserved_usd, budget.left_usd].map(dollars),
    ],
  });
}

async function change(target: Target, limits: Limits, create: boolean): Promise<void> {
  let account: Account | undefined;
  await changeState(keyringFold, { create }, (keyring, stamp) =>
    budgetEvents((account = accountOf(keyring, target)), limits, stamp),
  );
  await list(target, account);
}

async function set(options: Target & Limits): Promise<void> {
  if (PERIODS.every((period) => options[period] === undefined)) throw new UserError('Pass --daily, --monthly or both.');
  await change(options, options, true);
}

async function clear(options: Target & { daily?: true; monthly?: true }): Promise<void> {
  const named = PERIODS.filter((period) => options[period]);
  await change(
    options,
    Object.fromEntries((named.length > 0 ? named : PERIODS).map((period) => [period, null])),
    false,
  );
}

export const command = new Command('budgets').description("Limit what the model proxy's clients may spend");

const targeted = (name: string, description: string): Command =>
  command
    .command(name)
    .description(description)
    .option('--workspace <name>', 'this workspace (default: INTUTIC_WORKSPACE_ID, or "default")', parseName)
    .option('--member <name>', 'one member, over all their keys', parseName)
    .option('--key <name>', 'one virtual key')
    .option('--json', 'print one JSON object per line');

withLimits(targeted('set', 'Set the budget of a workspace, a member or a key')).action(set);

targeted('clear', 'Remove a budget')
  .option('--daily', 'only the daily one')
  .option('--monthly', 'only the monthly one')
  .action(clear);

command
  .command('list')
  .description('List the budgets, with what is used and left')
  .option('--json', 'print one JSON object per line')
  .action((options: Target) => list(options));
