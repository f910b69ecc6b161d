import {
  type Command as CommandNode,
  forEachChild,
  parse,
  type Pipeline,
  type Redirection,
  type SyntaxNode,
  type Word as WordNode,
} from 'unbash';
import { Budget, MAX_DEPTH, OverBudget, parsableLength, underDeadline } from './budget.js';
import { outputOf } from './output.js';
import { familyOf, normalPath, programOf } from './paths.js';
import { type Command, literal, operandsOf, setOf, type ShellReading, UNKNOWN, type Word } from './reading.js';
import { mayRedefine } from './redefinitions.js';
import { assignmentText, expandText, expandWord, isPlain, literalText } from './words.js';
import { launchesOf } from './wrappers/launches.js';
import type { Launch } from './wrappers/unwrap.js';

/** Where a command stands. */
interface Scope {
  readonly depth: number;
  readonly stdin: Word | undefined;
  readonly wrapper: Command | undefined;
  readonly optional: boolean;
}

const TOP: Scope = { depth: 0, stdin: undefined, wrapper: undefined, optional: false };
const DOWNLOADERS = setOf('curl wget fetch http https xh aria2c nc ncat');
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const COMPUTED = 'a program in it is computed at run time';
const TOO_DEEP = 'it is nested too deeply to read';
const LONGEST_FOLDER = 256;
/** Starting a deadline costs more than reading a line shorter than this. */
const LONG_LINE = 16_384;

/** Gathers every command of one call's shell lines. It runs nothing and throws nothing. */
export class Reader implements ShellReading {
  readonly commands: Command[] = [];
  readonly programs = new Set<string>();
  readonly reads: string[] = [];
  readonly writes: string[] = [];
  readonly assignments: string[] = [];
  redefines = false;
  runsDownload = false;
  cutShort = false;
  opaque?: string;

  readonly #budget = new Budget();
  /** Counts downloads, so that a rise across a node shows that its output may come from the network. */
  #downloads = 0;
  #folder: string | undefined;

  constructor(folder?: string) {
    this.#folder = folder?.slice(0, LONGEST_FOLDER);
  }

  /** Reads a shell line, or an argv array. */
  read(source: string | readonly string[]): void {
    const parts = typeof source === 'string' ? [source] : source;
    const work = (): unknown =>
      typeof source === 'string' ? this.#line({ text: source }, TOP) : this.#run(source.map(literal), TOP);
    try {
      if (parts.some((part) => part.length > LONG_LINE)) underDeadline(work);
      else work();
    } catch (error) {
      // The parser can run out of time or stack, and a line that was not read must never look harmless.
      this.#giveUp(error instanceof OverBudget ? `it is too long to read (${error.message})` : 'it cannot be read');
    }
  }

  #giveUp(why: string): void {
    this.cutShort = true;
    this.opaque ??= why;
  }

  #deeper(scope: Scope, change?: Partial<Scope>): Scope | undefined {
    if (scope.depth < MAX_DEPTH) return { ...scope, ...change, depth: scope.depth + 1 };
    this.#giveUp(TOO_DEEP);
    return undefined;
  }

  #line({ text, computed, downloaded }: Word, scope: Scope): void {
    if (computed) this.opaque ??= COMPUTED;
    if (downloaded) this.runsDownload = true;
    this.#budget.spendCharacters(text.length);
    const length = parsableLength(text);
    if (length < text.length) this.#giveUp(TOO_DEEP);
    this.#visit(parse(text.slice(0, length)), scope);
  }

  /** Returns what the node prints, if that is known. */
  #visit(node: SyntaxNode, scope: Scope): Word | undefined {
    let inner: Scope | undefined = scope;
    this.redefines ||= mayRedefine(node);
    switch (node.type) {
      case 'Command':
        return this.#command(node, scope);
      case 'Pipeline':
        return this.#pipeline(node, scope);
      case 'Redirected':
        return this.#visit(node.command, this.#redirect(node.redirects, scope));
      case 'Script':
        if (node.errors?.some(({ message }) => message.includes('nesting depth'))) this.#giveUp(TOO_DEEP);
        if (node.errors?.[0]) this.opaque ??= `it does not parse (${node.errors[0].message.slice(0, 80)})`;
        break;
      case 'AndOr':
        for (const [at, child] of node.commands.entries())
          this.#visit(child, node.operators[at - 1] === '||' ? { ...scope, optional: true } : scope);
        return undefined;
      case 'CompoundList':
        inner = this.#deeper(scope);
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
        inner = this.#deeper(scope, { stdin: UNKNOWN, optional: true });
        break;
      case 'Assignment':
        this.assignments.push(assignmentText(node));
        break;
      case 'ParameterExpansion':
      case 'ArithmeticExpansion':
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
        this.#budget.spendCharacters(node.text.length);
        inner = this.#deeper(scope, node.text.startsWith('>') ? { stdin: { ...scope.stdin, ...UNKNOWN } } : undefined);
        break;
      default:
    }
    if (inner) forEachChild(node, (child) => this.#visit(child, inner));
    return undefined;
  }

  #pipeline(node: Pipeline, scope: Scope): Word | undefined {
    const downloads = this.#downloads;
    let { stdin } = scope;
    for (const command of node.commands) {
      const output = this.#visit(command, { ...scope, stdin }) ?? UNKNOWN;
      const downloaded = this.#downloads > downloads || scope.stdin?.downloaded;
      stdin = downloaded && !output.downloaded ? { ...output, downloaded } : output;
    }
    return stdin;
  }

  #command(node: CommandNode, scope: Scope): Word | undefined {
    const words: Word[] = [];
    for (const item of node.prefix) if (item.type === 'Assignment') this.#visit(item, scope);
    if (node.name) this.#expand(node.name, scope, words);
    for (const item of node.suffix) {
      if (item.type === 'Word') this.#expand(item, scope, words);
      else if (item.type === 'Assignment') {
        this.#visit(item, scope);
        words.push({ text: assignmentText(item) });
      }
    }
    return this.#run(words, this.#redirect(node.redirects, scope));
  }

  #expand(node: WordNode, scope: Scope, into: Word[]): void {
    if (isPlain(node)) return void into.push({ text: node.text });
    const downloaded = this.#visitText(node, scope);
    for (const word of expandWord(node, this.#budget)) into.push(downloaded ? { ...word, downloaded } : word);
  }

  /** Reads the substitutions in some text, and says whether they may bring in a download. */
  #visitText(node: SyntaxNode, scope: Scope): boolean {
    const [downloads, commands] = [this.#downloads, this.commands.length];
    this.#visit(node, scope);
    return this.#downloads > downloads || (this.commands.length > commands && scope.stdin?.downloaded === true);
  }

  #redirect(redirects: readonly Redirection[], scope: Scope): Scope {
    let { stdin } = scope;
    for (const node of redirects) {
      this.#budget.spendWords(1);
      if (node.descriptor?.type === 'FileDescriptorVariable') this.redefines = true;
      const source = node.type === 'HereDoc' ? node.body : node.target;
      if (!source) continue;
      const downloaded = this.#visitText(source, scope);
      const word = source.parts ? expandText(source.parts) : { text: literalText(node) };
      const feeds = !node.descriptor || (node.descriptor.type === 'FileDescriptor' && node.descriptor.value === 0);
      if (node.type !== 'Redirect') {
        if (feeds) stdin = { ...word, downloaded };
      } else if (node.operator === '<' || node.operator === '<&') {
        // The shell opens a socket for these.
        (/^\/dev\/(?:tcp|udp)\//.test(word.text) ? this.writes : this.reads).push(word.text);
        if (feeds && (word.computed || node.operator === '<&')) stdin = { ...UNKNOWN, downloaded };
      } else if (node.operator !== '>&' || !/^(?:\d+-?|-)$/.test(word.text)) this.writes.push(word.text);
    }
    return stdin === scope.stdin ? scope : { ...scope, stdin };
  }

  #run(words: readonly Word[], scope: Scope): Word | undefined {
    const [name] = words;
    if (!name) return undefined;
    this.#budget.spendWords(words.length);
    this.#budget.spendCommand();
    const program = programOf(name.text);
    const { stdin, wrapper, optional } = scope;
    const family = familyOf(program);
    const command = { program, family, name, args: words.slice(1), stdin, wrapper, folder: this.#folder, optional };
    this.commands.push(command);
    this.programs.add(program).add(family);
    if (DOWNLOADERS.has(program)) this.#downloads++;
    if (program === 'cd' || program === 'pushd')
      this.#folder = normalPath(operandsOf(command.args)[0] ?? '~', this.#folder).slice(0, LONGEST_FOLDER);

    if (program === 'xargs') this.#budget.spendCharacters(stdin?.text.length ?? 0);

    let launches = launchesOf(command);
    // `"$VENV/bin/python"` is Python wherever it lives.
    if (name.computed && (name.splits || program.includes('$') || !name.text.includes('/'))) {
      this.opaque ??= COMPUTED;
      if (name.downloaded) this.runsDownload = true;
      // The word may be empty or a wrapper, as in `$SUDO rm`.
      if (!launches?.length) launches = [{ kind: 'argv', words: command.args }];
    }
    if (!launches?.length) return stdin || command.args.length ? outputOf(command, this.#budget) : undefined;
    const inner = this.#deeper(scope, { wrapper: command });
    return inner && launches.map((launch) => this.#launch(launch, inner))[0];
  }

  #launch(launch: Launch, scope: Scope): Word | undefined {
    switch (launch.kind) {
      case 'argv': {
        // `env` and `sudo` take assignments before the command, and `env` a lone dash too.
        const start = launch.words.findIndex(({ text }) => text !== '-' && !ASSIGNMENT.test(text));
        for (const { text } of start < 0 ? launch.words : launch.words.slice(0, start)) this.assignments.push(text);
        return start < 0 ? undefined : this.#run(launch.words.slice(start), scope);
      }
      case 'line':
        this.#line(launch.word, launch.optional ? { ...scope, optional: true } : scope);
        break;
      case 'stdin':
        if (scope.stdin) this.#line(scope.stdin, { ...scope, stdin: undefined });
        break;
      case 'code':
        if (launch.word.downloaded) this.runsDownload = true;
    }
    return undefined;
  }
}
