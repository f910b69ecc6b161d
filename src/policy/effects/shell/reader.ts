import {
  type Command as CommandNode,
  forEachChild,
  type Pipeline,
  type Redirection,
  type SyntaxNode,
  type Word as WordNode,
} from 'unbash';
import { Budget, OverBudget, underDeadline } from './budget.js';
import type { Language } from './code/tokens.js';
import { argumentOf } from './control-characters.js';
import { likelyOutput } from './output.js';
import { shallowStart } from './parse.js';
import { type Command, guessed, joinWords, PLACEHOLDER, type ShellReading, UNKNOWN, type Word } from './reading.js';
import { mayRedefine } from './redefinitions.js';
import { type Scope, TOO_DEEP, Trace } from './trace.js';
import {
  assignmentText,
  expandText,
  expandWord,
  hidesSubstitution,
  isPlain,
  literalText,
  withoutReturn,
} from './words.js';

const TOP: Scope = { depth: 0, stdin: undefined, wrapper: undefined, optional: false, presumed: false };
/** Starting a deadline costs more than reading a line shorter than this. */
const LONG_LINE = 16_384;
const MANY_STATEMENTS = 64;
const MOST_FOLLOWED = 64;

/** Walks the syntax of one call's shell lines and finds every command in them. It runs nothing and throws nothing. */
export class Reader {
  readonly #trace: Trace;
  /** Commands whose output goes to another, and so is no part of a substitution's. */
  #piped?: Set<Command>;
  #functions?: Map<string, SyntaxNode>;
  #followed = 0;

  /** `folder` and `environment` are what the tool starts the shell with. */
  constructor(folder?: string, environment: readonly string[] = []) {
    this.#trace = new Trace((script, scope) => this.#visit(script, scope), folder);
    for (const assignment of environment) this.#trace.assignments.push(assignment);
  }

  get reading(): ShellReading {
    return this.#trace;
  }

  /** Reads a shell line, or an argv array. */
  read(source: string | readonly string[]): void {
    if (typeof source !== 'string') {
      this.#attempt(source, () => this.#trace.run(source.map(argumentOf), TOP));
      return;
    }
    const known = this.#trace.commands.length;
    if (this.#attempt([source], () => this.#trace.line({ text: source }, TOP))) return;
    // A denied command that stands before the trouble should still block.
    const start = this.#trace.commands.length === known ? shallowStart(source) : '';
    if (start === '') return;
    this.#trace.budget = new Budget();
    this.read(start);
  }

  /** Reads the commands that source code gives as literals, and the files that it opens. */
  readCode(source: string, language?: Language): void {
    this.#attempt([source], () => this.#trace.code(source, language, TOP));
  }

  /** Says whether the work on these texts came to its end. */
  #attempt(texts: readonly string[], work: () => void): boolean {
    try {
      if (texts.some((text) => text.length > LONG_LINE)) underDeadline(work);
      else work();
      return true;
    } catch (error) {
      // The parser can run out of time or stack, and a line that was not read must never look harmless.
      this.#trace.giveUp(
        error instanceof OverBudget ? `it is too long to read (${error.message})` : 'it cannot be read',
      );
      return false;
    }
  }

  /** Returns what the node prints, if that is known. */
  #visit(node: SyntaxNode, scope: Scope): Word | undefined {
    let inner: Scope | undefined = scope;
    this.#trace.redefines ||= mayRedefine(node);
    switch (node.type) {
      case 'Command':
        return this.#command(node, scope);
      case 'Statement':
        this.#visit(node.command, scope);
        return undefined;
      case 'Pipeline':
        return this.#pipeline(node, scope);
      case 'Redirected':
        return this.#visit(node.command, this.#redirect(node.redirects, scope));
      case 'Script':
        if (node.errors?.some(({ message }) => message.includes('nesting depth'))) this.#trace.giveUp(TOO_DEEP);
        if (node.errors?.[0]) this.#trace.opaque ??= `it does not parse (${node.errors[0].message.slice(0, 80)})`;
        if (node.commands.length > MANY_STATEMENTS) return this.#visitAndRelease(node.commands as SyntaxNode[], scope);
        break;
      case 'AndOr':
        for (const [at, child] of node.commands.entries())
          this.#visit(child, node.operators[at - 1] === '||' ? { ...scope, optional: true } : scope);
        return undefined;
      case 'CompoundList':
        inner = this.#trace.deeper(scope);
        break;
      case 'If':
      case 'Case':
      case 'While':
        forEachChild(node, (child) =>
          this.#visit(child, 'clause' in node && child === node.clause ? scope : { ...scope, optional: true }),
        );
        return undefined;
      case 'Function':
      case 'Coproc':
        if (node.type === 'Function') (this.#functions ??= new Map()).set(node.name.text, node.body);
        inner = this.#trace.deeper(scope, { stdin: UNKNOWN, optional: true });
        break;
      case 'Assignment':
        this.#trace.assign(assignmentText(node), scope);
        this.#assign(
          node.name,
          node.value.type === 'Word' ? [node.value] : node.value.elements,
          scope,
          node.value.type !== 'Word',
        );
        return node.index && this.#visit(node.index, scope);
      case 'For':
        this.#assign(node.name.text, node.wordlist ?? [], scope);
        return this.#visit(node.body, scope);
      case 'ArithmeticWord':
        if (hidesSubstitution(node)) this.#trace.giveUp('its arithmetic holds a command that cannot be read');
        break;
      case 'ParameterExpansion':
        if (node.operation?.type === 'Default' && /[-=]/.test(node.operation.operator))
          this.#trace.guesses.assignDefault(node.parameter, expandWord(node.operation.operand, this.#trace.budget));
        inner = this.#trace.deeper(scope);
        break;
      case 'ArithmeticExpansion':
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
        inner = this.#trace.deeper(
          scope,
          node.text.startsWith('>') ? { stdin: { ...scope.stdin, ...UNKNOWN } } : undefined,
        );
        break;
      default:
    }
    const { folder } = this.#trace.guesses;
    if (inner) forEachChild(node, (child) => this.#visit(child, inner));
    if (node.type === 'Subshell' || node.type === 'CommandExpansion') this.#trace.guesses.folder = folder;
    return undefined;
  }

  /** A node keeps what was parsed inside its words, and a long script would otherwise hold all of that at once. */
  #visitAndRelease(statements: SyntaxNode[], scope: Scope): undefined {
    statements.reverse();
    for (let statement; (statement = statements.pop());) this.#visit(statement, scope);
  }

  #pipeline(node: Pipeline, scope: Scope): Word | undefined {
    const downloads = this.#trace.downloads;
    let { stdin } = scope;
    for (const command of node.commands) {
      const before = this.#trace.commands.length;
      const output =
        this.#visit(command, stdin === scope.stdin ? scope : { ...scope, stdin }) ??
        (command.type === 'Command' ? UNKNOWN : this.#printedSince(before));
      if (scope.depth > 0 && command !== node.commands.at(-1))
        for (const piped of this.#trace.commands.slice(before, before + 16)) (this.#piped ??= new Set()).add(piped);
      const downloaded = this.#trace.downloads > downloads || scope.stdin?.downloaded;
      stdin = downloaded && !output.downloaded ? { ...output, downloaded } : output;
    }
    return stdin;
  }

  #command(node: CommandNode, scope: Scope): Word | undefined {
    const words: Word[] = [];
    if (node.name) this.#expand(node.name, scope, words);
    for (const item of node.suffix) {
      if (item.type === 'Word') this.#expand(item, scope, words);
      else if (item.type === 'Assignment') {
        this.#visit(item, scope);
        words.push({ text: assignmentText(item) });
      }
    }
    // The shell expands a command's words before it makes the assignments in front of it.
    for (const item of node.prefix) if (item.type === 'Assignment') this.#visit(item, scope);
    const { redirects } = node;
    const output = this.#trace.run(words, this.#redirect(redirects, scope));
    if (this.#functions && words.length > 1) this.#followCall(words, scope);
    for (const redirect of redirects) {
      if (output && redirect.type === 'Redirect' && /^>>?$/.test(redirect.operator) && !redirect.descriptor)
        this.#trace.guesses.write(literalText(redirect), output.text, redirect.operator === '>>');
    }
    return output;
  }

  /** Reads a function of the line again, now that its arguments are known. */
  #followCall([name, ...args]: readonly Word[], scope: Scope): void {
    const body = this.#functions?.get(name!.text);
    const inner = body && this.#followed++ < MOST_FOLLOWED && this.#trace.deeper(scope, { optional: true });
    if (!inner) return;
    // Taken out meanwhile, since it may call itself.
    this.#functions?.delete(name!.text);
    this.#trace.guesses.assignParameters(args);
    this.#visit(body, inner);
    this.#trace.guesses.assignParameters([]);
    this.#functions?.set(name!.text, body);
  }

  #expand(node: WordNode, scope: Scope, into: Word[]): void {
    if (isPlain(node)) return void into.push({ text: withoutReturn(node.text) });
    const before = this.#trace.commands.length;
    const downloaded = this.#visitText(node, scope);
    for (const word of expandWord(node, this.#trace.budget)) {
      const likely = this.#likelyText(word, before);
      into.push(this.#trace.guesses.annotate(downloaded || likely ? guessed(word, downloaded, likely) : word));
    }
  }

  /** What a word with one substitution comes to, by what the commands since `start` print. */
  #likelyText({ text }: Word, start: number): string[] | undefined {
    const at = text.indexOf(PLACEHOLDER);
    if (at < 0 || at !== text.lastIndexOf(PLACEHOLDER)) return undefined;
    const printed = this.#printedSince(start).text;
    return printed === PLACEHOLDER ? undefined : [text.replace(PLACEHOLDER, () => printed)];
  }

  #assign(name: string, nodes: readonly WordNode[], scope: Scope, isArray = false): void {
    const values: Word[] = [];
    for (const node of nodes) this.#expand(node, scope, values);
    // An array may be run as one command.
    this.#trace.guesses.assign(name, isArray && values.length > 1 ? [joinWords(values), ...values] : values);
  }

  #printedSince(start: number): Word {
    const commands = this.#trace.commands.slice(start, start + 16);
    return likelyOutput(
      this.#piped ? commands.filter((command) => !this.#piped?.has(command)) : commands,
      this.#trace.budget,
    );
  }

  /** Reads the substitutions in some text, and says whether they may bring in a download. */
  #visitText(node: SyntaxNode, scope: Scope): boolean {
    const [downloads, commands] = [this.#trace.downloads, this.#trace.commands.length];
    this.#visit(node, scope);
    return (
      this.#trace.downloads > downloads || (this.#trace.commands.length > commands && scope.stdin?.downloaded === true)
    );
  }

  #redirect(redirects: readonly Redirection[], scope: Scope): Scope {
    let { stdin } = scope;
    for (const node of redirects) {
      this.#trace.budget.spendWords(1);
      if (node.descriptor?.type === 'FileDescriptorVariable') this.#trace.redefines = true;
      const source = node.type === 'HereDoc' ? node.body : node.target;
      if (!source) continue;
      const downloaded = this.#visitText(source, scope);
      const word = source.parts ? expandText(source.parts) : { text: literalText(node) };
      const feeds = !node.descriptor || (node.descriptor.type === 'FileDescriptor' && node.descriptor.value === 0);
      if (node.type !== 'Redirect') {
        if (feeds) stdin = { ...word, downloaded };
      } else if (node.operator === '<' || node.operator === '<&') {
        // The shell opens a socket for these.
        this.#trace.open(word, /^\/dev\/(?:tcp|udp)\//.test(word.text));
        if (feeds && (word.computed || node.operator === '<&')) stdin = { ...UNKNOWN, downloaded };
      } else if (node.operator !== '>&' || !/^(?:\d+-?|-)$/.test(word.text)) this.#trace.open(word, true);
    }
    return stdin === scope.stdin ? scope : { ...scope, stdin };
  }
}
