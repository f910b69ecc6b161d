import type { ToolInput } from '../call.js';
import { changedPaths } from '../file-changes.js';
import { type Found, NOTHING } from './found.js';
import { actionsOf, readShell, type ShellReading } from './shell/index.js';
import type { Statement } from './sql/statement.js';

/** What one call would do. Each part is read once, and only when it is asked for. */
export class Effects {
  #shell?: { reading: ShellReading | undefined };
  #actions?: readonly string[];

  constructor(
    readonly tool: string,
    readonly input: ToolInput,
  ) {}

  /** The parsed commands, or undefined if the call has none. */
  get shell(): ShellReading | undefined {
    return (this.#shell ??= { reading: readShell(this.input) }).reading;
  }

  /** Each program with its arguments, as one line with no quotes. `sudo rm x` gives `sudo rm x` and `rm x`. */
  get commands(): Found<string> {
    const { commands = [], opaque } = this.shell ?? {};
    const items = commands.map(({ program, args }) => [program, ...args.map(({ text }) => text)].join(' '));
    return { items, unknown: opaque };
  }

  /** Paths, with `..` resolved and the home folder as `~`. */
  get reads(): Found<string> {
    return { items: this.shell?.reads ?? [] };
  }

  /** Paths that are written, edited, moved or deleted. */
  get writes(): Found<string> {
    return { items: changedPaths(this.tool, this.input, this.shell) ?? [] };
  }

  /** Host names and addresses, in lower case and with no port. */
  get hosts(): Found<string> {
    return NOTHING;
  }

  get sql(): Found<Statement> {
    return NOTHING;
  }

  /** The call's `action:` tokens, without the prefix. */
  get actions(): readonly string[] {
    return (this.#actions ??= actionsOf(this.tool, this.input, this.shell));
  }
}
