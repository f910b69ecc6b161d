import {
  applyEdits,
  findNodeAtLocation,
  type JSONPath,
  modify,
  parse,
  type ParseError,
  parseTree,
  printParseErrorCode,
  stripComments,
} from 'jsonc-parser';
import { isObject } from '../../../policy/call.js';
import { UserError } from '../../../util/errors.js';
import { repeatsAName } from '../../../util/json.js';
import type { CodingAgent } from './events.js';
import { HOOK_PATH } from './replies.js';

export interface AgentSettings {
  readonly agent: CodingAgent;
  readonly title: string;
  /** Both in a project and in a home folder. */
  readonly folder: string;
  readonly file: string;
  readonly before: string;
  readonly after: readonly string[];
  /** The others ignore a whole file that has a comment. */
  readonly allowsComments?: true;
}

export const CODING_AGENTS: readonly AgentSettings[] = [
  {
    agent: 'claude-code',
    title: 'Claude Code',
    folder: '.claude',
    file: 'settings.json',
    before: 'PreToolUse',
    after: ['PostToolUse', 'PostToolUseFailure'],
  },
  {
    agent: 'codex',
    title: 'Codex',
    folder: '.codex',
    file: 'hooks.json',
    before: 'PreToolUse',
    after: ['PostToolUse'],
  },
  {
    agent: 'gemini-cli',
    title: 'Gemini CLI',
    folder: '.gemini',
    file: 'settings.json',
    before: 'BeforeTool',
    after: ['AfterTool'],
    allowsComments: true,
  },
];

type Json = Record<string, unknown>;

/** One of the bridge's hooks, and where in a settings file it stands. */
export interface InstalledHook {
  readonly event: string;
  readonly groupIndex: number;
  readonly index: number;
  readonly matcher: unknown;
  readonly handler: Json;
}

const OUR_COMMAND = /(?:trueforge-bridge[^\s/]*|dist\/src\/cli\/main\.js)['"]? hook\b/;

const isOurs = ({ command, url }: Json): boolean =>
  typeof command === 'string' ? OUR_COMMAND.test(command) : String(url).split('?')[0]!.endsWith(HOOK_PATH);

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** An agent's settings file. A change leaves the rest of its text as it is. */
export class SettingsFile {
  constructor(
    private readonly of: AgentSettings,
    private readonly path: string,
    public text: string,
  ) {}

  /** Throws, naming the file, if the agent could not read it either. */
  get value(): Json & { hooks?: Json } {
    const refuse = (why: string): UserError =>
      new UserError(`${this.path} does not parse: ${why}. Mend it and try again.`);
    const errors: ParseError[] = [];
    const options = { disallowComments: !this.of.allowsComments, allowEmptyContent: true };
    const value: unknown = parse(this.text, errors, options) ?? {};
    const [first] = errors;
    if (first) {
      const what = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
      throw refuse(`${what.toLowerCase()} in line ${this.text.slice(0, first.offset).split('\n').length}`);
    }
    // An edit would go to the first of the two, and the agent reads the last.
    if (repeatsAName(stripComments(this.text))) throw refuse('it names a field twice');
    if (!isObject(value)) throw refuse('it must hold an object');
    const { hooks = {} } = value;
    if (!isObject(hooks)) throw refuse('"hooks" must be an object');
    const wrong = [this.of.before, ...this.of.after].find((event) => event in hooks && !Array.isArray(hooks[event]));
    if (wrong) throw refuse(`"${wrong}" must be a list`);
    return value;
  }

  get installed(): InstalledHook[] {
    return Object.entries(this.value.hooks ?? {}).flatMap(([event, groups]) =>
      listOf(groups).flatMap((group, groupIndex) => {
        const { matcher, hooks } = isObject(group) ? group : {};
        return listOf(hooks).flatMap((handler, index) =>
          isObject(handler) && isOurs(handler) ? { event, groupIndex, index, matcher, handler } : [],
        );
      }),
    );
  }

  /** At the end, since Codex knows which hooks it trusts by their places. */
  add(event: string, handler: Json): void {
    this.#set(['hooks', event, -1], { matcher: '*', hooks: [handler] });
  }

  /** Takes the bridge's hooks out, with whatever held only them. */
  remove(): void {
    for (const { event, groupIndex, index } of this.installed.reverse()) {
      const hooks = this.value.hooks!;
      const groups = hooks[event] as { hooks: unknown[] }[];
      if (groups[groupIndex]!.hooks.length > 1) this.#removeItem(['hooks', event, groupIndex, 'hooks'], index);
      else if (groups.length > 1) this.#removeItem(['hooks', event], groupIndex);
      else this.#set(Object.keys(hooks).length > 1 ? ['hooks', event] : ['hooks'], undefined);
    }
  }

  /** From a list that has others. `modify` would leave the last item's closing brace if no space follows it. */
  #removeItem(list: JSONPath, index: number): void {
    const items = findNodeAtLocation(parseTree(this.text)!, list)!.children!;
    if (index < items.length - 1) return this.#set([...list, index], undefined);
    const [from, to] = items.slice(-2).map(({ offset, length }) => offset + length);
    this.text = this.text.slice(0, from) + this.text.slice(to);
  }

  #set(path: JSONPath, value: unknown): void {
    const text = this.text.trim() === '' ? '{}\n' : this.text;
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
    this.text = applyEdits(text, modify(text, path, value, { formattingOptions }));
  }
}
