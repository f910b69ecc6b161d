import type { SyntaxNode } from 'unbash';
import { Budget, MAX_DEPTH } from './budget.js';
import { launchesInCode } from './code/launches.js';
import { type Language, languageOf } from './code/tokens.js';
import { formsOf } from './control-characters.js';
import { Guesses, likelyWords } from './guesses.js';
import { outputOf } from './output.js';
import { parseWithin } from './parse.js';
import { familyOf, programOf } from './paths.js';
import { type Command, type OpenedFile, PLACEHOLDER, setOf, type ShellReading, type Word } from './reading.js';
import { commandRedefines } from './redefinitions.js';
import { launchesOf } from './wrappers/launches.js';
import { computedProgram } from './wrappers/shells.js';
import { type Launch, presumed as presumedAs } from './wrappers/unwrap.js';

/** Where a command stands. */
export interface Scope {
  readonly depth: number;
  readonly stdin: Word | undefined;
  readonly wrapper: Command | undefined;
  readonly optional: boolean;
  readonly presumed: boolean;
}

const DOWNLOADERS = setOf('curl wget fetch http https xh aria2c nc ncat');
const ASSIGNMENT = /^[^=/]+=/;
/** Variables whose value a shell will run. */
const HOLDS_LINE = /^(?:GIT_(?:SSH_COMMAND|EDITOR|SEQUENCE_EDITOR|PAGER|EXTERNAL_DIFF)|PROMPT_COMMAND|BASH_ENV)=/;
const COMPUTED = 'a program in it is computed at run time';
export const TOO_DEEP = 'it is nested too deeply to read';
/** Something computed stands where a command would start. */
const STARTS_COMPUTED = /(?:^|[;&|\n])[ \t]*\$/;
const SAME_SHELL = setOf('eval builtin command');

/** The commands found so far. It follows each through its wrappers, and hands the lines they start to `visit`. */
export class Trace implements ShellReading {
  readonly commands: Command[] = [];
  readonly programs = new Set<string>();
  readonly reads: string[] = [];
  readonly writes: string[] = [];
  readonly opened: OpenedFile[] = [];
  readonly assignments: string[] = [];
  redefines = false;
  runsDownload = false;
  cutShort = false;
  opaque?: string;

  budget = new Budget();
  readonly guesses: Guesses;
  /** Counts downloads, so that a rise across a node shows that its output may come from the network. */
  downloads = 0;

  constructor(
    private readonly visit: (script: SyntaxNode, scope: Scope) => unknown,
    folder: string | undefined,
  ) {
    this.guesses = new Guesses(folder);
  }

  open(path: Word, writes: boolean): void {
    (writes ? this.writes : this.reads).push(path.text);
    this.opened.push({ path: this.guesses.annotate(path), folder: this.guesses.folder, writes });
  }

  giveUp(why: string): void {
    this.cutShort = true;
    this.opaque ??= why;
  }

  deeper(scope: Scope, change: Partial<Scope> = {}): Scope | undefined {
    const { stdin = scope.stdin, wrapper = scope.wrapper, optional = scope.optional } = change;
    if (scope.depth < MAX_DEPTH) return { depth: scope.depth + 1, stdin, wrapper, optional, presumed: scope.presumed };
    this.giveUp(TOO_DEEP);
    return undefined;
  }

  line({ text, computed, downloaded }: Word, scope: Scope): void {
    if (computed) this.opaque ??= COMPUTED;
    if (downloaded && STARTS_COMPUTED.test(text)) this.runsDownload = true;
    const forms = formsOf(text);
    for (const form of forms) {
      this.budget.spendCharacters(form.length);
      this.visit(parseWithin(form, this.budget), form === forms[0] ? scope : { ...scope, optional: true });
    }
  }

  /** Notes `NAME=value`. */
  assign(text: string, scope: Scope): void {
    this.assignments.push(text);
    const [start] = HOLDS_LINE.exec(text) ?? [];
    const inner = start && !text.includes('$') && this.deeper(scope, { optional: true });
    if (inner) this.line({ text: text.slice(start.length) }, inner);
  }

  /** Notes a command. Returns what it prints, if that is known. */
  run(words: readonly Word[], scope: Scope): Word | undefined {
    const name = words[0];
    if (!name) return undefined;
    this.budget.spendWords(words.length);
    this.budget.spendCommand();
    const program = programOf(name.text);
    const { stdin, wrapper, optional, presumed } = scope;
    const { folder } = this.guesses;
    const family = familyOf(program);
    const command = { program, family, name, args: words.slice(1), stdin, wrapper, folder, optional, presumed };
    this.commands.push(command);
    this.programs.add(program).add(family);
    if (DOWNLOADERS.has(program)) this.downloads++;
    if (!presumed) this.guesses.observe(command);
    this.redefines ||= !presumed && commandRedefines(command);
    if (program === 'xargs' || program === 'parallel') this.budget.spendCharacters(stdin?.text.length ?? 0);

    if (name.text.includes('/') || wrapper) this.#script(name.text, { ...scope, wrapper: command });
    let launches = launchesOf(command);
    // `"$VENV/bin/python"` is Python wherever it lives.
    if (name.computed && (name.splits || program.includes('$') || !name.text.includes('/'))) {
      this.opaque ??= COMPUTED;
      if (name.downloaded) this.runsDownload = true;
      if (!launches?.length) launches = computedProgram(name, command.args, stdin);
      // As in `run=eval; $run "$1"`.
      if (name.likely?.[0]?.includes('$') === false)
        launches = [...launches, ...presumedAs(likelyWords(name, command.args))];
    }
    if (!launches?.length) return stdin || command.args.length ? outputOf(command, this.budget) : undefined;
    const inner = this.deeper(scope, { wrapper: command });
    this.guesses.enterFolderOf(command);
    const outputs = inner && launches.map((launch) => this.#launch(launch, inner));
    if (!SAME_SHELL.has(program)) this.guesses.folder = folder;
    return outputs?.[0];
  }

  #launch(launch: Launch, scope: Scope): Word | undefined {
    switch (launch.kind) {
      case 'argv': {
        if (launch.presumed) return this.run(launch.words, { ...scope, presumed: true });
        // `env` and `sudo` take assignments before the command, and `env` a lone dash too.
        const start = launch.words.findIndex(({ text }) => text !== '-' && !ASSIGNMENT.test(text));
        for (const { text } of start < 0 ? launch.words : launch.words.slice(0, start)) this.assign(text, scope);
        return start < 0 ? undefined : this.run(launch.words.slice(start), scope);
      }
      case 'line':
        if (launch.parameters) this.guesses.assignParameters(launch.parameters);
        this.line(launch.word, launch.optional ? { ...scope, optional: true } : scope);
        break;
      case 'stdin':
        if (scope.stdin) this.line(scope.stdin, { ...scope, stdin: undefined });
        break;
      case 'code':
        if (launch.word.downloaded && STARTS_COMPUTED.test(launch.word.text)) this.runsDownload = true;
        this.code(launch.word.likely?.[0] ?? launch.word.text, launch.language, scope);
        break;
      case 'file':
        this.open({ text: launch.path, computed: launch.path.includes(PLACEHOLDER) }, launch.writes);
    }
    return undefined;
  }

  /** Notes what code in another language does with literals. */
  code(source: string, language: Language | undefined, scope: Scope): void {
    this.budget.spendCharacters(source.length);
    this.#asFarAsKnown(launchesInCode(source, language), scope);
  }

  /** Reads a script that the line itself has written, now that it is run. */
  #script(path: string, scope: Scope): void {
    const text = this.guesses.take(path);
    if (text === undefined) return;
    const language = languageOf(path, text);
    this.#asFarAsKnown(
      [language ? { kind: 'code', word: { text }, language } : { kind: 'line', word: { text } }],
      scope,
    );
  }

  /** What cannot be known of these is as unseen as any file's contents, and so does not make the line opaque. */
  #asFarAsKnown(launches: readonly Launch[], scope: Scope): void {
    const { opaque } = this;
    const { folder } = this.guesses;
    const inner = this.deeper({ ...scope, stdin: undefined }, { optional: true });
    if (!inner) return;
    for (const launch of launches) {
      this.#launch(launch, inner);
      this.guesses.folder = folder;
    }
    if (!this.cutShort) this.opaque = opaque;
  }
}
