import { type Call, isObject, namesOf, type ToolInput } from '../../call.js';
import { type Declaration, declaredFor } from './declared.js';
import { guessRoles, type KeyKind, kindOfKey, type Role } from './guess.js';
import { profileOf, type ToolProfile } from './tool-name.js';
import { stringifyJson } from '../../../util/json.js';

export type CallTarget = Pick<Call, 'server' | 'tool' | 'alias' | 'input'>;

export interface Argument {
  readonly role: Role;
  /** A list is kept whole only where it may be a program and its arguments. */
  readonly value: string | readonly string[];
  /** The object that it is a field of. */
  readonly holder: ToolInput;
  readonly declared: boolean;
}

/** A call's arguments, sorted by what they mean to the tool. Prose and the contents of files are left out. */
export class Arguments {
  readonly tool: ToolProfile;
  readonly input: ToolInput;
  readonly all: Argument[] = [];
  readonly #declared: ReadonlyMap<string, readonly Role[]> | undefined;

  constructor(call: CallTarget, declarations: readonly Declaration[] = []) {
    this.tool = toolProfile(call);
    this.input = call.input;
    this.#declared = declarations.length > 0 ? declaredFor(namesOf(call), declarations) : undefined;
    this.#readObject(call.input, '', true, 0);
  }

  /** Whether the tool is known to run the commands that it is given. Any other may ignore them. */
  get surelyRunsCommands(): boolean {
    return this.tool.isShell || this.all.some(({ role, declared }) => declared && role === 'command');
  }

  get namesFiles(): boolean {
    return this.all.some(({ role }) => role === 'read' || role === 'url' || role === 'glob');
  }

  /** Every text with this role. */
  texts(role: Role): string[] {
    const texts: string[] = [];
    for (const one of this.all) if (one.role === role && typeof one.value === 'string') texts.push(one.value);
    return texts;
  }

  /** Commands count only where the tool takes its orders, and not in data that it stores. */
  #readObject(holder: ToolInput, prefix: string, takesCommands: boolean, depth: number): void {
    for (const key in holder) {
      const name = this.#declared ? prefix + key.toLowerCase() : '';
      const declared = this.#declared?.get(name);
      let kind = keyKind(key);
      if (!takesCommands && (kind === 'command' || kind === 'lines' || kind === 'args')) kind = 'other';
      const value = holder[key];
      if (typeof value === 'string') this.#add(value, value, kind, declared, holder);
      else if (typeof value === 'object' && value !== null && depth < MAX_DEPTH) {
        const isData = kind === 'other' || (CONTENT.test(key) && !this.tool.isShell);
        if (declared?.includes('text') || (isData && !this.#declared)) continue;
        const orders = takesCommands && (this.tool.isShell || kind === 'lines' || ORDERS.test(key));
        const items = Array.isArray(value) ? (value as unknown[]) : [value];
        if (Array.isArray(value)) this.#readList(items, kind, declared, holder);
        for (const item of items) if (isObject(item)) this.#readObject(item, `${name}.`, orders, depth + 1);
      }
    }
  }

  #readList(items: readonly unknown[], kind: KeyKind, declared: readonly Role[] | undefined, holder: ToolInput): void {
    const isArgv = declared ? declared.includes('command') : kind === 'command' || kind === 'args';
    if (isArgv) return this.#add(items.map(wordOf), '', kind, declared, holder);
    for (const item of items) {
      if (typeof item === 'string') this.#add(item, item, kind, declared, holder);
      else if (Array.isArray(item) && kind === 'lines') this.#add(item.map(wordOf), '', 'command', undefined, holder);
    }
  }

  #add(
    value: Argument['value'],
    text: string,
    kind: KeyKind,
    declared: readonly Role[] | undefined,
    holder: ToolInput,
  ): void {
    for (const role of declared ?? guessRoles(kind, text, this.tool, holder))
      this.all.push({ role, value, holder, declared: declared !== undefined });
  }
}

/** How far into objects and lists of objects arguments are looked for. */
const MAX_DEPTH = 8;
/** Objects under these keys are data that the tool stores or sends. */
const CONTENT =
  /^(?:contents?|body|data|json|payload|values?|records?|rows|documents?|metadata|properties|fields|headers)$/i;
/** Objects under these hold the tool's own arguments. */
const ORDERS = /^(?:params|parameters|arguments|args|input|options|action|request|steps)$/i;

export const wordOf = (item: unknown): string => (typeof item === 'string' ? item : (stringifyJson(item) ?? ''));

const MAX_REMEMBERED = 2000;

/** Names come from models, so long ones are not kept, and all are dropped when there are too many. */
function remember<T>(known: Map<string, T>, name: string, value: T): T {
  if (known.size === MAX_REMEMBERED) known.clear();
  if (name.length <= 256) known.set(name, value);
  return value;
}

const profiles = new Map<string, ToolProfile>();
const keyKinds = new Map<string, KeyKind>();

function toolProfile({ server, tool }: CallTarget): ToolProfile {
  const name = server === null ? tool : `${server}\n${tool}`;
  return profiles.get(name) ?? remember(profiles, name, profileOf(server, tool));
}

const keyKind = (key: string): KeyKind => keyKinds.get(key) ?? remember(keyKinds, key, kindOfKey(key));
