import { PLACEHOLDER, setOf, type Word } from '../reading.js';
import { type Language, type Token, tokenizer } from './tokens.js';

/** What an expression comes to, as far as its literals tell. */
export interface Value extends Word {
  /** The members of a list or an object. */
  readonly items?: readonly Value[];
  /** The name that it was given, as a keyword argument or a field. */
  readonly key?: string;
}

/** Backticks and their like are a call of `system`. */
export interface Call {
  /** As written, such as `os.system`. It starts with a dot if `receiver` stands before it. */
  readonly callee: string;
  readonly receiver: Value | undefined;
  readonly args: readonly Value[];
}

/** An open bracket, or a call that is written without one. */
interface Frame extends Call {
  readonly opener: string;
  readonly args: Value[];
  /** The parts of the expression that is being read. */
  terms: Value[];
  key?: string;
  assigns?: boolean;
  /** In awk, the statement is a `print`, so `>` names a file. */
  prints?: boolean;
}

const UNKNOWN: Value = { text: PLACEHOLDER, computed: true };
const GETLINE: Value = { ...UNKNOWN };
const PERCENT: Value = { ...UNKNOWN };
const HOME: Value = { text: '~' };
const HOME_NAME = /^(?:process\.env\.HOME|Dir\.home|\$ENV\{HOME\})$/;
const HOME_CALL = /(?:^|\.)home(?:dir)?$/;
const ENVIRONMENT = /(?:^\$?ENV|environ(?:\.get)?|env|ENV\.fetch)$/;
/** They give back much what they were given. */
const KEEPS_ARGUMENT =
  /(?:^|\.)(?:split|expanduser|expandvars|expand_path|abspath|realpath|str|String|require|dedent)$/;
const KEEPS_RECEIVER = /^\.(?:split|strip|trim|expanduser|resolve|decode|toString)$/;
const DECODES_BASE64 = /(?:^|[._])(?:b64decode|atob|decode64|decode_base64|base64_decode)$/;
const JOINS_PATH = /(?:^|\.)(?:(?:path|File)\.(?:join|resolve)|Path)$/;
/** Ruby and Perl need no brackets around arguments, and these are the calls that matter. */
const BARE_CALL = /(?:^|\.|::)(?:system|exec|spawn|popen|sh|open|read|rm_rf?|rmtree|remove_tree|remove_dir)$/;
const STATEMENT_ENDS = setOf('; if unless or and do end');
/** Bounds the text that variables stand for, which could otherwise double with each assignment. */
const MOST_SUBSTITUTED = 262_144;
const LONGEST_TEMPLATE = 512;

/** Visits every call in some source code, innermost first. It is one pass with no grammar, so broken code is read too. */
export const forEachCall = (source: string, language: Language | undefined, visit: (call: Call) => void): void =>
  new CallReader(language, visit).read(tokenizer(source, language));

const frameOf = (opener: string, callee = '', receiver?: Value): Frame => ({
  opener,
  callee,
  receiver,
  args: [],
  terms: [],
  key: undefined,
  assigns: false,
  prints: false,
});

class CallReader {
  readonly #outer: Frame[] = [];
  readonly #variables = new Map<string, Value>();
  #frame = frameOf('{');
  #substituted = 0;

  constructor(
    private readonly language: Language | undefined,
    private readonly visit: (call: Call) => void,
  ) {}

  read(nextToken: () => Token | undefined): void {
    for (let token = nextToken(); token;) {
      const next = nextToken();
      const mark = next?.kind === 'mark' ? next.text : '';
      let used = 0;
      if (token.kind === 'mark') this.#mark(token.text, next);
      else if (mark === ':' || mark === '=' || mark === '+=') used = this.#label(token.text, mark);
      else if (token.kind === 'name') used = this.#name(token.text, mark, next);
      else this.#string(token);
      token = used > 0 ? nextToken() : next;
    }
    while (this.#outer.length > 0) this.#close();
  }

  /** Returns how many more tokens it used, as `#name` does. */
  #label(name: string, mark: string): number {
    const frame = this.#frame;
    frame.terms = mark === '+=' ? [this.#valueOf(name)] : [];
    frame.key = name;
    frame.assigns = mark !== ':' && frame.opener === '{';
    return 1;
  }

  #name(name: string, mark: string, next: Token | undefined): number {
    const { terms } = this.#frame;
    this.#frame.prints ||= this.language === 'awk' && (name === 'print' || name === 'printf');
    if (mark === '(' || mark === '[' || (mark === '{' && name === '$ENV')) {
      this.#open(mark, name, name.startsWith('.') ? terms.pop() : undefined);
      return 1;
    }
    if (STATEMENT_ENDS.has(name)) this.#endStatement();
    else if (name === 'getline') terms.push(GETLINE);
    // A tagged template of zx, Bun or execa.
    else if (next?.kind === 'string' && /(?:^|\.)\$$/.test(name)) this.#open('', 'system');
    else if (next && !mark && this.language !== 'python' && BARE_CALL.test(name)) this.#open('', name);
    // Perl and PHP join strings with a dot.
    else terms.push(this.#valueOf(name.replace(/^\.(?=\$)/, '')));
    return 0;
  }

  #string({ kind, text, interpolation }: Token): void {
    const filled = interpolation ? text.replace(interpolation, (_, name: string) => this.#valueOf(name).text) : text;
    const value = { text: filled, computed: filled.includes(PLACEHOLDER) };
    if (kind === 'command') this.#run(value);
    const items = kind === 'words' ? text.match(/\S+/g)?.map((word) => ({ text: word })) : undefined;
    this.#frame.terms.push(kind === 'command' ? UNKNOWN : items ? { ...UNKNOWN, items } : value);
  }

  #mark(mark: string, next: Token | undefined): void {
    const frame = this.#frame;
    if (mark === '(' || mark === '[' || mark === '{') this.#open(mark);
    else if (mark === ')' || mark === ']' || mark === '}') {
      while (this.#frame.opener === '') this.#close();
      this.#close();
    } else if (mark === ',') this.#endValue();
    else if (mark === ';' || mark === '||') this.#endStatement();
    else if (mark === '\n') {
      if (frame.terms.length > 0 && frame.opener !== '(' && frame.opener !== '[') this.#endStatement();
    } else if (mark === '|' && this.language === 'awk') {
      // `"command" | getline`, or `print | "command"`.
      if (next?.text === 'getline') this.#run(concatenation(frame.terms.splice(0)));
      else this.#open('', 'system');
    } else if (mark === '<' && this.language === 'awk' && frame.terms.slice(-2).includes(GETLINE))
      this.#open('', 'open');
    else if (mark === '>' && frame.prints) {
      if (next?.kind !== 'mark' || next.text !== '>') this.#open('', 'writeFile');
    }
    // A star before a value spreads it.
    else if (mark !== '+' && mark !== '.' && (mark !== '*' || frame.terms.length > 0))
      frame.terms.push(mark === '/' ? { text: mark } : mark === '%' ? PERCENT : UNKNOWN);
  }

  #run(command: Value): void {
    this.visit({ callee: 'system', receiver: undefined, args: [command] });
  }

  #valueOf(name: string): Value {
    const value = this.#variables.get(name) ?? (HOME_NAME.test(name) ? HOME : undefined);
    // Perl needs no quotes around a key.
    if (!value) return this.#frame.callee === '$ENV' ? { text: name } : UNKNOWN;
    this.#substituted += value.text.length + (value.items?.length ?? 0) * 8;
    return this.#substituted > MOST_SUBSTITUTED ? UNKNOWN : value;
  }

  #open(opener: string, callee?: string, receiver?: Value): void {
    this.#outer.push(this.#frame);
    this.#frame = frameOf(opener, callee, receiver);
  }

  #close(): void {
    this.#endValue();
    const frame = this.#frame;
    const outer = this.#outer.pop();
    if (!outer) return;
    if (frame.callee && frame.opener !== '[') this.visit(frame);
    outer.terms.push(resultOf(frame));
    this.#frame = outer;
  }

  #endStatement(): void {
    while (this.#frame.opener === '') this.#close();
    this.#endValue();
    this.#frame.prints = false;
  }

  #endValue(): void {
    const frame = this.#frame;
    if (frame.terms.length === 0) return;
    const value = concatenation(frame.terms);
    const { text, computed, items } = value;
    if (frame.key !== undefined && frame.assigns) this.#variables.set(frame.key, value);
    else frame.args.push(frame.key === undefined ? value : { text, computed, items, key: frame.key });
    frame.terms = [];
    frame.key = undefined;
  }
}

function concatenation(terms: readonly Value[]): Value {
  const [first = UNKNOWN, operator, operand] = terms;
  if (!operator) return first;
  if (operator === PERCENT && operand) return formatted(first, /%s/g, operand.items ?? [operand]);
  if (first.items) return { ...UNKNOWN, items: [...first.items.slice(0, 256), UNKNOWN] };
  return joined(terms, '');
}

function formatted(template: Value, field: RegExp, values: readonly Value[]): Value {
  // A chain of calls would otherwise go through one long text again and again.
  if (template.text.length > LONGEST_TEMPLATE) return template;
  let used = 0;
  const text = template.text.replace(field, () => (values[used++] ?? UNKNOWN).text);
  return { text, computed: text.includes(PLACEHOLDER) };
}

function joined(values: readonly Value[], separator: string): Value {
  let text = '';
  for (const [at, value] of values.entries()) text += at > 0 ? separator + value.text : value.text;
  return { text, computed: values.some((value) => value.computed) };
}

function resultOf({ opener, callee, receiver, args }: Frame): Value {
  const [first] = args;
  if (!callee) return opener === '(' && first && args.length === 1 ? first : { ...UNKNOWN, items: args };
  if (receiver && callee === '.format') return formatted(receiver, /(?<!\$)\{\w*\}/g, args);
  if (receiver && KEEPS_RECEIVER.test(callee)) return receiver;
  if (!first) return HOME_CALL.test(callee) ? HOME : UNKNOWN;
  if (ENVIRONMENT.test(callee)) return first.text === 'HOME' ? HOME : UNKNOWN;
  const decodes = DECODES_BASE64.test(callee) || (callee === 'Buffer.from' && args[1]?.text === 'base64');
  if (decodes && !first.computed) return { text: Buffer.from(first.text, 'base64').toString() };
  if (JOINS_PATH.test(callee)) return joined(args, '/');
  return KEEPS_ARGUMENT.test(callee) ? first : UNKNOWN;
}
