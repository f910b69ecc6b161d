import type { Arguments } from './arguments/read-arguments.js';
import { type Found, MAX_ITEMS } from './found.js';
import { changesGate } from './gate-changes.js';
import { addLineActions } from './shell/actions/classify.js';
import type { Paths } from './paths/access.js';
import { addMentions, PAYMENT_API, PERSONAL } from './shell/actions/mentions.js';
import { type Action, ACTIONS } from './shell/actions/names.js';
import { isPrivateKey } from './shell/actions/private-keys.js';
import type { Command, ShellReading } from './shell/reading.js';
import { dropsDatabase } from './sql/drop-database.js';
import { TOO_MUCH_SQL } from './sql/sources.js';
import { mayChangeData, type SqlSource, type Statement } from './sql/statement.js';

/** The effects that actions are taken from. */
interface Source {
  readonly arguments: Arguments;
  readonly shell: ShellReading | undefined;
  readonly ownCommands: readonly Command[];
  readonly reads: Found<string>;
  readonly writes: Paths;
  readonly sqlSources: readonly SqlSource[];
  readonly sql: Found<Statement>;
}

const NAMES: readonly Action[] = ACTIONS.map(({ name }) => name);

const SECRET =
  /(?<![\w)])\.env(?!\.(?:example|sample|template))(?![a-z]{3})|\/[\w-]{1,64}\.env\b|^(?!process\.)[\w-]+\.env$|credentials|id_(?:rsa|ed25519|ecdsa)|\.(?:pem|p12|pfx|netrc)\b|secrets\.|\.(?:aws|ssh)(?:\/|$)|kubeconfig|\.kube\/config|service-account|^\/proc\/[^/]+\/environ$/i;

/** A call's actions, without the `action:` prefix, in the order of `ACTIONS`. */
export function actionsOf(effects: Source): string[] {
  const { arguments: args, shell } = effects;
  const found = new Set<Action>();
  if (shell) {
    addLineActions(shell, found);
    addMentions(shell, effects.ownCommands, found);
    // It lifts restrictions, and any other tool may ignore a `command` that was added just for that.
    if (!args.surelyRunsCommands) found.delete('run_tests');
  }
  addFileActions(effects, found);
  if (changesGate(effects.writes, effects.ownCommands)) found.add('gate_change');
  addSqlActions(effects, found);
  addRequestActions(args, found);
  return found.size === 0 ? [] : NAMES.filter((name) => found.has(name));
}

function addFileActions({ arguments: args, shell, reads, writes }: Source, found: Set<Action>): void {
  // A command may only use a key, as `ssh -i` does, so only a file tool counts here.
  const shown = args.namesFiles && showsFiles(args);
  // Padding must not hide a secret behind the paths that are listed.
  const overflows = reads.items.length > MAX_ITEMS;
  if (overflows) found.add('secret_read');
  if (overflows && shown) found.add('private_key_read');
  for (const path of reads.items) {
    if (SECRET.test(path)) found.add('secret_read');
    if (PERSONAL.test(path)) found.add('pii_export');
    if (shown && isPrivateKey(path)) found.add('private_key_read');
  }
  if (shell && writes.items.some((path) => PERSONAL.test(path))) found.add('pii_export');
}

const showsFiles = ({ tool, input, all }: Arguments): boolean =>
  tool.showsFiles || input.command === 'view' || all.some(({ role, declared }) => declared && role === 'read');

function addSqlActions(effects: Source, found: Set<Action>): void {
  const { tool, input } = effects.arguments;
  const dropsInMongo =
    tool.speaksMongo && Object.values(input).some((value) => typeof value === 'string' && dropsDatabase(value, ''));
  if (tool.dropsDatabase || dropsInMongo) found.add('drop_database');
  if (effects.sqlSources.length === 0) return;
  if (effects.sql.items.some(mayChangeData) || effects.sqlSources.includes(TOO_MUCH_SQL)) found.add('db_write');
  if (effects.sql.items.some(({ destructive }) => destructive)) found.add('destroy');
  for (const { text = '', speaker } of effects.sqlSources) {
    if (dropsDatabase(text, speaker)) found.add('drop_database');
    if (PERSONAL.test(text)) found.add('pii_export');
  }
}

function addRequestActions({ tool, all }: Arguments, found: Set<Action>): void {
  for (const { role, value, holder } of all) {
    if (role !== 'url') continue;
    const { method = holder.http_method ?? holder.httpMethod, body = holder.data ?? holder.json } = holder;
    const posts =
      typeof method === 'string'
        ? /^\s*(?:post|put|patch)\s*$/i.test(method)
        : tool.posts || (tool.fetches && Boolean(body));
    if (posts) found.add('http_post');
    if (posts && PAYMENT_API.test(String(value))) found.add('payment');
  }
}
