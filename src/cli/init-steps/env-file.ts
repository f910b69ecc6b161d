import { parse } from 'dotenv';
import { UserError } from '../../util/errors.js';
import { withLines } from './files.js';

export const ENV_FILE = '.env.intutic';
export const DEFAULT_PROXY_URL = 'http://localhost:4000';

export const PROXY_NOTICE =
  'These URLs send model requests to a proxy that must be running there: start "trueforge-bridge proxy --local".';

/** Only characters that mean nothing to a shell between double quotes, since people source the file. */
const PLAIN_URL = /^https?:\/\/[\w.:[\]-]+(?:\/[\w./~%-]*)?$/i;

/** The three URLs for a proxy. `source` names where its address came from, which may hold a password. */
export function proxyVariables(address: string, source: string): Record<string, string> {
  if (!PLAIN_URL.test(address) || !URL.canParse(address)) {
    throw new UserError(`${source} is not a base URL. Write it like ${DEFAULT_PROXY_URL}, with no password or query.`);
  }
  // Anthropic's clients add the version themselves, and OpenAI's do not.
  const url = address.replace(/\/+$/, '').replace(/(?<!\/)\/v1$/, '');
  return { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1`, INTUTIC_PROXY_URL: url };
}

export const readVariables = (text: string): Record<string, string> => parse(text);

interface Wanted {
  readonly comments: readonly string[];
  /** Added where missing. */
  readonly defaults: Readonly<Record<string, string>>;
  /** Set even where present. */
  readonly updates: Readonly<Record<string, string>>;
}

const quoted = (value: string): string => (/^\d+$/.test(value) ? value : `"${value}"`);

/** The file's text with what it lacks added, and every other line as it was. */
export function mergeEnvFile(text: string, { comments, defaults, updates }: Wanted): string {
  const present = readVariables(text);
  const updated = Object.entries(updates)
    .filter(([name, value]) => present[name] !== value)
    .reduce(
      (before, [name, value]) =>
        before.replace(
          new RegExp(`^([ \\t]*(?:export[ \\t]+)?${name}[ \\t]*=[ \\t]*)(?:"[^"\\n]*"|'[^'\\n]*'|[^\\s#]*)`, 'gm'),
          (_, assignment: string) => assignment + quoted(value),
        ),
      text,
    );
  return withLines(updated, [
    ...comments.filter((comment) => !text.includes(comment)).map((comment) => `# ${comment}`),
    ...Object.entries({ ...defaults, ...updates })
      .filter(([name]) => !(name in present))
      .map(([name, value]) => `export ${name}=${quoted(value)}`),
  ]);
}
