import { takesFiles } from '../../paths/commands.js';
import { takesText } from '../../paths/programs.js';
import { type Command, setOf, type ShellReading } from '../reading.js';
import { termsOfCommand } from '../terms.js';
import type { Action } from './names.js';

export const PERSONAL = /customer|users\.csv|(?<![a-z])pii(?![a-z])|personal|gdpr|payroll/i;
const PRODUCTION =
  /^(?:--prod(?:uction)?|(?:\w*_ENV|ENV|ENVIRONMENT|STAGE|--env|--environment|--stage)=prod(?:uction)?)$/i;
export const PAYMENT_API =
  /api\.stripe\.com\/v1\/(?:charges|payment_intents|payouts|refunds|transfers)|paypal\.com\/v\d\/(?:payments|checkout)/i;
/** One cheap test that spares most words the three patterns above. */
const HINT = /custom|users\.|pii|person|gdpr|payroll|prod|\.com\/v/i;

/** For them, `--production` only leaves out development packages. */
const INSTALLS = setOf('install ci i prune audit ls');

/** Adds the actions that show in a line's arguments, whatever the program. */
export function addMentions(reading: ShellReading, commands: readonly Command[], found: Set<Action>): void {
  for (const assignment of reading.assignments) {
    if (PERSONAL.test(assignment)) found.add('pii_export');
    if (PRODUCTION.test(assignment)) found.add('prod_write');
  }
  for (const command of commands) {
    if (command.program === 'curl' && hasWritingMethod(command)) found.add('http_post');
    // Their arguments are paths, which are judged as such, or else patterns and prose.
    if ((takesFiles(command) && command.program !== 'wget') || command.program === 'git') continue;
    let previous = '';
    for (const { text } of command.args) {
      if (HINT.test(text) && !takesText(command.family, previous)) {
        if (PERSONAL.test(text)) found.add('pii_export');
        if (PAYMENT_API.test(text) && found.has('http_post')) found.add('payment');
        const production = PRODUCTION.test(text) || PRODUCTION.test(`${previous}=${text}`);
        if (production && !INSTALLS.has(command.args[0]?.text ?? '')) found.add('prod_write');
      }
      previous = text;
    }
  }
}

function hasWritingMethod(command: Command): boolean {
  if (!command.args.some(({ text }) => /post|put|patch/i.test(text))) return false;
  const terms = termsOfCommand(command);
  return (terms.has('-X') || terms.has('-x')) && [...terms].some((term) => /^(?:post|put|patch)$/i.test(term));
}
