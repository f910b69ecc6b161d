import { actionsOf } from './actions.js';
import type { Declaration } from './arguments/declared.js';
import { Arguments, type CallTarget } from './arguments/read-arguments.js';
import { type CodeLiterals, readCodeLiterals } from './code-literals.js';
import type { Found } from './found.js';
import { readHosts } from './hosts/read-hosts.js';
import { ownCommands } from './own-commands.js';
import type { FileAccess, Paths } from './paths/access.js';
import { withoutMereUses } from './paths/mere-uses.js';
import { readPaths } from './paths/read-paths.js';
import { readShell } from './shell/read.js';
import type { Command, ShellReading } from './shell/reading.js';
import { filesInSql, isRemote, type SqlFile } from './sql/files.js';
import { readSql } from './sql/read-sql.js';
import { sqlSourcesOf } from './sql/sources.js';
import { mayChangeData, type SqlSource, type Statement } from './sql/statement.js';

const NO_ACTIONS: readonly string[] = [];

/** What one call would do. Each part is read once, and only when it is asked for. */
export class Effects {
  #arguments?: Arguments;
  #shell?: ShellReading | null;
  #ownCommands?: readonly Command[];
  #literals?: CodeLiterals;
  #commands?: Found<string>;
  #files?: FileAccess;
  #exposed?: FileAccess;
  #hosts?: Found<string>;
  #sqlSources?: readonly SqlSource[];
  #filesInSql?: readonly SqlFile[];
  #sql?: Found<Statement>;
  #actions?: readonly string[];

  /** `declarations` are what rule files say of tools' arguments. */
  constructor(
    readonly call: CallTarget,
    private readonly declarations: readonly Declaration[] = [],
  ) {}

  get arguments(): Arguments {
    return (this.#arguments ??= new Arguments(this.call, this.declarations));
  }

  /** The parsed commands, or undefined if the call has none. */
  get shell(): ShellReading | undefined {
    if (this.#shell === undefined) this.#shell = readShell(this.call.input, this.arguments) ?? null;
    return this.#shell ?? undefined;
  }

  /** The commands, each without the words that it only hands on to the next. */
  get ownCommands(): readonly Command[] {
    return (this.#ownCommands ??= this.shell ? ownCommands(this.shell) : []);
  }

  /** Each program with its arguments, as one line with no quotes. `sudo rm x` gives `sudo rm x` and `rm x`. */
  get commands(): Found<string> {
    const lineOf = ({ program, args }: Command): string => [program, ...args.map(({ text }) => text)].join(' ');
    return (this.#commands ??= { items: this.shell?.commands.map(lineOf) ?? [], unknown: this.shell?.opaque });
  }

  get reads(): Paths {
    return this.#fileAccess.reads;
  }

  /** Paths that are written, edited, moved or deleted. */
  get writes(): Paths {
    return this.#fileAccess.writes;
  }

  /** `reads` and `writes` without the files that are merely used, as the key of `ssh -i` is. */
  get exposed(): { readonly reads: Paths; readonly writes: Paths } {
    this.#exposed ??= readPaths(
      this.arguments,
      this.shell,
      withoutMereUses(this.ownCommands),
      this.#codeLiterals,
      this.#sqlFiles,
    );
    // A path that cannot be known may be one of those, as in `ls .env | xargs cat`.
    return this.#exposed.reads.unknown === undefined ? this.#exposed : this.#fileAccess;
  }

  /** It surely changes a file, even if it does not say which. */
  get changesFiles(): boolean {
    return !this.#isInert && (this.writes.items.length > 0 || this.#fileAccess.writesUnnamed);
  }

  /** Host names and addresses, in lower case and with no port. */
  get hosts(): Found<string> {
    return (this.#hosts ??= readHosts(this.arguments, this.shell, this.ownCommands, [
      ...this.#codeLiterals.urls,
      ...this.#sqlFiles.filter(isRemote).map(({ path }) => path),
    ]));
  }

  /** The SQL as it is handed over, with the database that each piece goes to. */
  get sqlSources(): readonly SqlSource[] {
    return (this.#sqlSources ??= sqlSourcesOf(this.arguments, this.shell, this.ownCommands, this.#codeLiterals.sql));
  }

  get sql(): Found<Statement> {
    return (this.#sql ??= readSql(this.sqlSources, this.shell?.opaque));
  }

  /** The call's `action:` tokens, without the prefix. */
  get actions(): readonly string[] {
    return (this.#actions ??= this.#isInert ? NO_ACTIONS : actionsOf(this));
  }

  /** Most calls to most tools have none of these effects, and are spared the reading. */
  get #isInert(): boolean {
    const { all, tool } = this.arguments;
    return all.length === 0 && !tool.wrapsProgram && !tool.alwaysChanges && !tool.dropsDatabase && !tool.speaksMongo;
  }

  get #codeLiterals(): CodeLiterals {
    return (this.#literals ??= readCodeLiterals(this.arguments, this.shell?.commands ?? []));
  }

  get #sqlFiles(): readonly SqlFile[] {
    return (this.#filesInSql ??= filesInSql(
      this.sqlSources,
      () => this.sql.unknown !== undefined || this.sql.items.some(mayChangeData),
    ));
  }

  get #fileAccess(): FileAccess {
    return (this.#files ??= readPaths(
      this.arguments,
      this.shell,
      this.ownCommands,
      this.#codeLiterals,
      this.#sqlFiles,
    ));
  }
}
