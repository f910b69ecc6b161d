import { type Command, setOf, type ShellReading } from '../reading.js';
import { termsOfCommand } from '../terms.js';
import { gitSubcommand } from '../wrappers/git.js';
import type { Action } from './names.js';
import { isSqlClient, withoutOption, writesRows } from './sql.js';

const SECRET =
  /(?<![\w)])\.env(?!\.(?:example|sample|template))(?![a-z]{3})|\/[\w-]{1,64}\.env\b|^(?!process\.)[\w-]+\.env$|credentials|id_(?:rsa|ed25519|ecdsa)|\.(?:pem|p12|pfx|netrc)\b|secrets\.|\.(?:aws|ssh)(?:\/|$)|kubeconfig|\.kube\/config|service-account/i;
const PERSONAL = /customer|users\.csv|(?<![a-z])pii(?![a-z])|personal|gdpr|payroll/i;
const PRODUCTION =
  /^(?:--prod(?:uction)?|(?:\w*_ENV|ENV|ENVIRONMENT|STAGE|--env|--environment|--stage)=prod(?:uction)?)$/i;
const PAYMENT_API =
  /api\.stripe\.com\/v1\/(?:charges|payment_intents|payouts|refunds|transfers)|paypal\.com\/v\d\/(?:payments|checkout)/i;
/** One cheap test that spares most words the four patterns above and the SQL ones. */
const HINT =
  /\.(?:env|pem|p12|pfx|netrc|aws|ssh|kube)|cred|id_|secrets|kubec|service-|custom|users\.|pii|person|gdpr|payroll|prod|\.com\/v|\s/i;

/** They only print their arguments. */
const TALKERS = setOf('echo printf');
/** SQL in their arguments or input is text to show, store or look for. */
const TEXT_TOOLS = setOf('echo printf cat tee grep egrep rg ag sed awk git gh');
/** For them, `--production` only leaves out development packages. */
const INSTALLS = setOf('install ci i prune audit ls');

/** Adds the actions that show in a line's arguments, whatever the program. */
export function addMentions(reading: ShellReading, found: Set<Action>): void {
  for (const path of reading.reads) addPathMentions(path, found);
  for (const path of reading.writes) if (PERSONAL.test(path)) found.add('pii_export');
  for (const assignment of reading.assignments) {
    addPathMentions(assignment, found);
    if (PRODUCTION.test(assignment)) found.add('prod_write');
  }
  const wrappers = new Set(reading.commands.map(({ wrapper }) => wrapper));
  const inputs = new Set<string>();
  for (const command of reading.commands) {
    const posts = command.program === 'curl' && hasWritingMethod(command);
    if (posts) found.add('http_post');
    if (TALKERS.has(command.program) || isCommit(command)) continue;
    // The commands that a wrapper starts speak for themselves.
    const runsSql = !TEXT_TOOLS.has(command.program) && !wrappers.has(command);
    let previous = '';
    for (const { text } of command.args) {
      if (HINT.test(text)) {
        addPathMentions(text, found);
        if (runsSql && writesRows(withoutOption(text), isSqlClient(command))) found.add('db_write');
        if (PAYMENT_API.test(text) && found.has('http_post')) found.add('payment');
        const production = PRODUCTION.test(text) || PRODUCTION.test(`${previous}=${text}`);
        if (production && !INSTALLS.has(command.args[0]?.text ?? '')) found.add('prod_write');
      }
      previous = text;
    }
    const input = runsSql ? command.stdin?.text : undefined;
    if (input === undefined || inputs.has(input)) continue;
    inputs.add(input);
    if (writesRows(input, isSqlClient(command))) found.add('db_write');
  }
}

export function addPathMentions(text: string, found: Set<Action>): void {
  if (SECRET.test(text)) found.add('secret_read');
  if (PERSONAL.test(text)) found.add('pii_export');
}

const isCommit = ({ program, args }: Command): boolean => program === 'git' && gitSubcommand(args) === 'commit';

function hasWritingMethod(command: Command): boolean {
  const terms = termsOfCommand(command);
  return (terms.has('-X') || terms.has('-x')) && [...terms].some((term) => /^(?:post|put|patch)$/i.test(term));
}
