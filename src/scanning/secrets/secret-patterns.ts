import { starting, TOKEN } from './token-forms.js';

const { raw } = String;

const oneOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

/** Tokens are case-sensitive and names are not, and one RegExp has only one set of flags. */
const anyCase = (pattern: string): string =>
  pattern.replace(/\\.|[a-z]/g, (letter) => (letter.length > 1 ? letter : `[${letter}${letter.toUpperCase()}]`));

/** How the name of a secret ends. So `max_tokens`, `password_file` and `nextPageToken` are none. */
const SECRET_NAME = anyCase(
  oneOf(
    'pass(?:word|wd|phrase)',
    raw`pass(?<![^\W_]pass)`,
    'pwd(?<=[_;]pwd)',
    'secret(?<!:secret)',
    'token(?<!(?:page|next|continuation|pagination|sync)[_-]?token)',
    '(?:api|access|secret|private|signing|encryption|account|master)[_-]?key(?:_base)?',
    'credentials?',
    raw`auth(?:orization|(?<![^\W_]auth))`,
  ),
);

/** The name of a field or variable whose value is a secret. */
export const SECRET_KEY = new RegExp(`${SECRET_NAME}$|^[pP]wd$`);

/** A flag whose value, the next word, is a secret. */
export const SECRET_FLAG = new RegExp(raw`^--?(?!-|no-|ask-)[\w-]{0,40}${SECRET_NAME}$`);

/** A word as far as the first thing that a shell would act on. */
const BARE_VALUE = raw`(?:[^\s;|&<>()'"\x60\\$]|\$(?![({'"]|[A-Z_]{2})|\\(?!\$[({])[^\s;|&<>()'"\x60nrt]){1,4096}`;

const QUOTE = raw`\\{0,3}["']`;

/** What stands between a secret's name and its value. `TOKEN= cmd` has no value: `cmd` is a program. */
const INTRODUCTION = oneOf(
  SECRET_NAME +
    oneOf(
      raw`(?:${QUOTE}\]?)?(?:=(?![=>])|[ \t]{1,32}(?::?=|=>)[ \t]{0,32}(?![=>])|:(?![:/])[ \t]{0,32})`,
      raw`(?<=(?:^|[\s"'])--?(?!-|no-|ask-)[\w-]{1,60}|_access_key)(?:[ \t]{1,32}|${QUOTE}, ?)(?!["']?[-=])`,
    ),
  raw`-(?:u|-user)(?<=\bcurl\b[^\n;|&]{0,160} --?\w{1,4})[ =]?["']?[\w.@+-]{0,128}:`,
  raw`-p(?<=\b(?:mysql\w{0,5}|mariadb)\b[^\n;|&]{0,160} -p)`,
  raw`-p(?<=\b(?:sshpass|docker login\b[^\n;|&]{0,160}) -p) ?`,
);

/** Only in a header or in quotes: in `TOKEN=basic reboot`, the second word is a program. */
const SCHEME = raw`(?<=[:"'][ \t]{0,32})${anyCase('(?:bearer|basic|token|digest|apikey) ')}`;

/** A key block has its own pattern, a nested structure has its own names, and a placeholder needs nothing. */
const NOT_A_VALUE = raw`-----BEGIN |\[REDACTED_|[\[{](?:[\s"'\\\]}]|\w{1,64}:)`;

const VALUE = oneOf(
  raw`(?<open>${QUOTE})(?<quoted>(?![\s"']|-----BEGIN )(?:[^\n\\]|\\.){1,4096}?)(?=\k<open>)`,
  raw`(?<lead>(?:${QUOTE})?(?:${SCHEME})?)(?!${SCHEME}|${NOT_A_VALUE})(?<bare>${BARE_VALUE})`,
);

const KEY_BLOCK = raw`(?<pemStart>-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----)(?<pem>(?:(?!-----)[^]){0,16384})`;
const URL_PASSWORD = raw`(?<user>://[^\s:/'"\x60;|&<>()]{0,128}:)(?<password>[^\s/'"\x60]{1,256})(?=@)`;
const COOKIES = raw`(?<cookieName>${anyCase('cookie')}(?:${QUOTE})?: ?(?:${QUOTE})?)(?<cookies>(?:[\w.-]{1,128}=${BARE_VALUE}(?:; ?)?){1,64})`;
const BEARER = raw`(?<scheme>[Bb]earer )(?<bearer>(?=[A-Za-z._~+/-]{0,64}\d|[\w.~+/-]{24})[\w.~+/=-]{12,4096})`;

const PERSONAL = [
  raw`(?<card>${starting('[2-6]', raw`[\w.-]`)}\d{3}(?<gap>[ -]?)(?:\d{4}\k<gap>\d{4}\k<gap>\d{4}|\d{6}\k<gap>\d{4,5})(?!\w|[.-]\d))`,
  raw`(?<iban>${starting(raw`[A-Z]{2}\d\d`)}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?(?!\w))`,
  raw`(?<ssn>${starting(raw`\d{3}-`, raw`[\w-]`)}(?<!000-|666-|9\d\d-)(?!00)\d\d-(?!0000)\d{4}(?![\w-]))`,
];

const SELF_EVIDENT = [KEY_BLOCK, raw`(?<token>${TOKEN})`, URL_PASSWORD];

/** Every kind of secret, in one pass. Each quantifier is bounded, so a scan takes time in step with the text. */
export const SECRETS = new RegExp(
  [...SELF_EVIDENT, COOKIES, raw`(?<introduction>${INTRODUCTION})${VALUE}`, BEARER, ...PERSONAL].join('|'),
  'g',
);

const QUOTES_OR_SPACE = raw`[ \t"'\\]{0,6}`;
const NAME_THEN_SIGN = `${SECRET_NAME}${QUOTES_OR_SPACE}[=:]`;

/** A long word after a secret's name. The name is looked for last, which lets the engine skip through code. */
const NAMED_WORD = raw`(?<assign>[=:](?=${QUOTES_OR_SPACE}[\w+/-]{16})(?<=${NAME_THEN_SIGN})${QUOTES_OR_SPACE})(?!${TOKEN})(?<word>[\w+/-]{16,512}={0,2})`;

/** What can be told for a secret in prose and source code, where `token = next` is none. */
export const PROMPT_SECRETS = new RegExp([...SELF_EVIDENT, NAMED_WORD, BEARER, ...PERSONAL].join('|'), 'g');

/** The parts of `PROMPT_SECRETS`. The first two lie within one long word, and the others are quick to look for. */
export const PROMPT_PARTS = {
  token: new RegExp(TOKEN),
  afterName: new RegExp(`(?<=${NAME_THEN_SIGN}${QUOTES_OR_SPACE})`, 'y'),
  keyBlock: new RegExp(KEY_BLOCK),
  urlPassword: new RegExp(URL_PASSWORD),
  bearer: new RegExp(BEARER),
  personal: PERSONAL.map((part) => new RegExp(part)),
  /** How each of those starts. */
  personalStart: /\d\d\d[\d-][\d -]\d|[A-Z][A-Z]\d\d/,
  /** With no `g` flag, so that a test keeps no place. */
  whole: new RegExp(PROMPT_SECRETS.source),
};
