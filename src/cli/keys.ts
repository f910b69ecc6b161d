import { Command, InvalidArgumentError, Option } from 'commander';
import { UserError } from '../util/errors.js';
import type { KeyRole } from '../journal/key-events.js';
import { createKey, newSecret, revokeKey } from '../core/keys/issue.js';
import { hasExpired, type Key, keyringFold } from '../core/keys/keyring.js';
import { REQUESTER } from '../policy/quorum.js';
import { budgetEvents, type Limits, withLimits } from './access/budget-options.js';
import { parseExpiry } from './options/expires-option.js';
import { parseName } from './options/name-option.js';
import { ownWorkspace } from '../service/settings/environment.js';
import { note, printJson, printLine } from './terminal/output.js';
import { changeState, readState } from './access/store.js';
import { printRows } from './terminal/rows.js';

interface CreateOptions extends Limits {
  role?: KeyRole;
  workspace?: string;
  member?: string;
  agent?: string;
  server?: string[];
  group?: string[];
  expires?: string;
  json?: boolean;
}

const USES: Record<KeyRole, string> = {
  read: 'reads the API and the console',
  approve: 'reads the API and the console, and settles holds',
  admin: "reads the API and the console, settles holds, and lifts anyone's halt",
  proxy: 'opens the model proxy',
  agent: 'has its calls judged, at the MCP gateway and the decision API',
};

/** The roles that each option is for. The first is the one that it implies. */
const ROLES_OF: Record<string, readonly KeyRole[]> = {
  agent: ['agent'],
  server: ['agent'],
  daily: ['proxy'],
  monthly: ['proxy'],
  workspace: ['proxy', 'agent'],
  group: ['approve', 'admin', 'proxy', 'agent'],
  member: ['proxy', 'agent', 'approve', 'admin', 'read'],
};

function roleFor(given: KeyRole | undefined, options: object): KeyRole {
  const used = Object.entries(ROLES_OF).filter(([option]) => option in options);
  const role = given ?? used[0]?.[1][0] ?? 'read';
  const [option, roles] = used.find(([, each]) => !each.includes(role)) ?? [];
  if (roles) throw new UserError(`--${option} is not for ${role} keys. Leave it out, or pass --role ${roles[0]}.`);
  return role;
}

function addGroups(list: string, earlier: string[] = []): string[] {
  const groups = list.split(',').map((group) => group.trim());
  if (groups.some((group) => !/^[^\p{C}*]{1,200}$/u.test(group)))
    throw new InvalidArgumentError('Give the name of each group.');
  if (groups.some((group) => group.toLowerCase() === REQUESTER))
    throw new InvalidArgumentError(`In rules, "${REQUESTER}" means whoever asked for a call, so it is no group.`);
  return [...new Set([...earlier, ...groups])];
}

async function create(name: string, { role: given, json, ...options }: CreateOptions): Promise<void> {
  const role = roleFor(given, options);
  const { workspace = ownWorkspace(), member = name, agent, server: servers, group: groups, expires } = options;
  const whose = ROLES_OF.workspace!.includes(role) ? { workspace, member } : { member: options.member };
  const personal = (role === 'agent' && options.member !== undefined) || undefined;
  const key = { name, role, ...whose, personal, groups, agent, servers, expires_at: expires };
  const secret = newSecret(role);
  await changeState(keyringFold, { create: true }, (keyring, stamp) => [
    createKey(keyring, { ...stamp, ...key }, secret),
    ...budgetEvents({ scope: 'key', key: name }, options, stamp),
  ]);
  if (json) return printJson({ ...key, key: secret });
  note(`Made the key ${name}, which ${USES[role]}. Copy it now: only its hash is kept.`);
  await printLine(secret);
}

const listed = ({ name, role, workspace, member, groups, agent, servers, at, by, expires_at, revoked_at }: Key) =>
  ({
    name,
    role,
    workspace,
    member,
    groups,
    agent,
    servers,
    created_at: at,
    created_by: by.name,
    expires_at,
    revoked_at,
  }) as const;

async function list({ json }: { json?: boolean }): Promise<void> {
  await printRows(Object.values(await readState(keyringFold)).map(listed), {
    json,
    empty: 'There are no keys. Make one with "trueforge-bridge keys create NAME".',
    head: ['NAME', 'ROLE', 'WORKSPACE', 'MEMBER', 'GROUPS', 'CREATED', 'EXPIRES', 'REVOKED'],
    cells: (key) => [
      key.name,
      key.role,
      key.workspace,
      key.member ?? key.name,
      key.groups?.join(', '),
      key.created_at,
      hasExpired(key) ? `${key.expires_at} (expired)` : key.expires_at,
      key.revoked_at,
    ],
  });
}

async function revoke(name: string, { json }: { json?: boolean }): Promise<void> {
  await changeState(keyringFold, { create: false }, (keyring, { at, by }) => revokeKey(keyring, name, by, at));
  await (json ? printJson({ name, revoked: true }) : printLine(`The key ${name} is revoked.`));
}

export const command = new Command('keys').description('Manage keys for people, agents and the model proxy');

withLimits(
  command
    .command('create')
    .description('Make a key and print it. It cannot be shown again')
    .argument('<name>', "the key's name, which can never be reused", parseName)
    .addOption(
      new Option('--role <role>', 'what the key may do: read by default, unless another option implies a role').choices(
        Object.keys(USES),
      ),
    )
    .option(
      '--workspace <name>',
      'the workspace of a proxy or agent key (default: INTUTIC_WORKSPACE_ID, or "default")',
      parseName,
    )
    .option('--member <name>', "the person who holds it (default: the key's name)", parseName)
    .option('--group <name>', "one of that person's groups; repeat it, or use commas, for more", addGroups)
    .option('--expires <span>', 'how long it works, such as 90d (default: until it is revoked)', parseExpiry)
    .option('--agent <name>', "for an agent key: the agent's name, which its calls cannot override")
    .option('--server <name...>', 'for an agent key: the only MCP servers that it may reach'),
)
  .option('--json', 'print the result as JSON')
  .action(create);

command
  .command('list')
  .description('List every key ever made')
  .option('--json', 'print one JSON object per line')
  .action(list);

command
  .command('revoke')
  .description('Disable a key permanently')
  .argument('<name>')
  .option('--json', 'print the result as JSON')
  .action(revoke);
