import { Command, Option } from 'commander';
import { UserError } from '../util/errors.js';
import type { KeyRole } from '../journal/key-events.js';
import { createKey, newSecret, revokeKey } from '../core/keys/issue.js';
import { type Key, keyringFold } from '../core/keys/keyring.js';
import { budgetEvents, type Limits, withLimits } from './access/budget-options.js';
import { parseName } from './options/name-option.js';
import { ownWorkspace } from '../service/settings/environment.js';
import { note, printJson, printLine } from './terminal/output.js';
import { changeState, readState } from './access/store.js';
import { printRows } from './terminal/rows.js';

interface CreateOptions extends Limits {
  role?: KeyRole;
  workspace?: string;
  member?: string;
  json?: boolean;
}

const USES: Record<KeyRole, string> = {
  read: 'reads the API and the console',
  approve: 'reads the API and the console, and settles holds',
  proxy: 'opens the model proxy',
};

async function create(name: string, { role: given, json, ...options }: CreateOptions): Promise<void> {
  const [proxyOption] = Object.keys(options);
  const role = given ?? (proxyOption ? 'proxy' : 'read');
  if (proxyOption && role !== 'proxy') {
    throw new UserError(`--${proxyOption} is for virtual keys. Leave it out, or pass --role proxy.`);
  }
  const { workspace = ownWorkspace(), member = name } = options;
  const key = { name, role, ...(role === 'proxy' && { workspace, member }) };
  const secret = newSecret(role);
  await changeState(keyringFold, { create: true }, (keyring, stamp) => [
    createKey(keyring, { ...stamp, ...key }, secret),
    ...budgetEvents({ scope: 'key', key: name }, options, stamp),
  ]);
  if (json) return printJson({ ...key, key: secret });
  note(`Made the key ${name}, which ${USES[role]}. Copy it now: only its hash is kept.`);
  await printLine(secret);
}

const listed = ({ name, role, workspace, member, at, by, revoked_at }: Key) =>
  ({ name, role, workspace, member, created_at: at, created_by: by.name, revoked_at }) as const;

async function list({ json }: { json?: boolean }): Promise<void> {
  await printRows(Object.values(await readState(keyringFold)).map(listed), {
    json,
    empty: 'There are no keys. Make one with "trueforge-bridge keys create NAME".',
    head: ['NAME', 'ROLE', 'WORKSPACE', 'MEMBER', 'CREATED', 'REVOKED'],
    cells: (key) => [key.name, key.role, key.workspace, key.member, key.created_at, key.revoked_at],
  });
}

async function revoke(name: string, { json }: { json?: boolean }): Promise<void> {
  await changeState(keyringFold, { create: false }, (keyring, { at, by }) => revokeKey(keyring, name, by, at));
  await (json ? printJson({ name, revoked: true }) : printLine(`The key ${name} is revoked.`));
}

export const command = new Command('keys').description('Named keys, for approvers and for the model proxy');

withLimits(
  command
    .command('create')
    .description('Make a key and print it, this once')
    .argument('<name>', 'who holds it; a name is never used twice', parseName)
    .addOption(new Option('--role <role>', 'read unless an option of virtual keys is given').choices(Object.keys(USES)))
    .option('--workspace <name>', 'of a virtual key (default: INTUTIC_WORKSPACE_ID, or "default")', parseName)
    .option('--member <name>', "of a virtual key (default: the key's name)", parseName),
)
  .option('--json', 'one JSON object')
  .action(create);

command.command('list').description('List every key ever made').option('--json', 'one JSON object a line').action(list);

command
  .command('revoke')
  .description('Stop a key from working, for good')
  .argument('<name>')
  .option('--json', 'one JSON object')
  .action(revoke);
