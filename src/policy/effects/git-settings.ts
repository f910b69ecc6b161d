import { splitArguments, valuesOf } from './operands.js';
import { type Command, PLACEHOLDER, setOf } from './shell/reading.js';
import { gitWords } from './shell/wrappers/git.js';

/** A value that the line does not show, or a key, has a `$` in it. */
export type Setting = readonly [key: string, value: string];

const CONFIG_OPTIONS = setOf('-c --config --config-env');
const MOST_FROM_ENVIRONMENT = 64;

/** `name=value` as its two parts. */
export function pairOf(text: string): Setting {
  const equals = text.indexOf('=');
  return equals < 0 ? [text, ''] : [text.slice(0, equals), text.slice(equals + 1)];
}

/** The configuration that a git command's own options give it. */
export function gitOptionSettings({ args }: Command): Setting[] {
  const words = gitWords(args);
  const split = splitArguments(
    words[0]?.text === 'clone' ? args : args.slice(0, args.length - words.length),
    CONFIG_OPTIONS,
  );
  return [
    ...valuesOf(split, '-c', '--config').map(({ text }) => pairOf(text)),
    ...valuesOf(split, '--config-env').map(({ text }): Setting => [pairOf(text)[0], PLACEHOLDER]),
  ];
}

/** The configuration that a line's variables give to every git command. */
export function gitEnvironmentSettings(assignments: readonly string[]): Setting[] {
  const variables = new Map(assignments.filter((text) => text.startsWith('GIT_CONFIG_')).map(pairOf));
  const shown = (name: string): string => variables.get(`GIT_CONFIG_${name}`) ?? PLACEHOLDER;
  const count = Number(variables.get('GIT_CONFIG_COUNT') ?? 0);
  const counted: Setting[] =
    count <= MOST_FROM_ENVIRONMENT
      ? Array.from({ length: count }, (_, at) => [shown(`KEY_${at}`), shown(`VALUE_${at}`)])
      : [[PLACEHOLDER, PLACEHOLDER]];
  const quoted = variables.get('GIT_CONFIG_PARAMETERS')?.match(/(?:'[^']*'|[^\s'])+/g) ?? [];
  return [...counted, ...quoted.map((text) => pairOf(text.replaceAll("'", '')))];
}

/** The subcommands that talk to a remote, or say where one is. */
export const GIT_CONTACTS = setOf('clone fetch pull push ls-remote submodule remote archive lfs');
