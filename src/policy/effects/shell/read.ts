import { Reader } from './reader.js';
import { quote, type ShellReading } from './reading.js';

const COMMAND_KEYS = ['command', 'cmd', 'script'];

const argvOf = (value: unknown): string[] | undefined =>
  Array.isArray(value)
    ? value.map((item) => (typeof item === 'object' ? JSON.stringify(item) : String(item)))
    : undefined;

/** Reads the `command`, `cmd` and `script` arguments of a call, or returns undefined if it has none. */
export function readShell(input: Record<string, unknown>): ShellReading | undefined {
  let reader: Reader | undefined;
  for (const key of COMMAND_KEYS) {
    const source = typeof input[key] === 'string' ? input[key] : argvOf(input[key]);
    if (source === undefined) continue;
    reader ??= readerFor(input);
    const args = argvOf(input.args) ?? [];
    if (typeof source === 'string') {
      const tail = typeof input.args === 'string' ? [input.args] : args.map(quote);
      reader.read(tail.length ? [source.trimEnd(), ...tail].join(' ') : source);
    } else if (/\s/.test(source[0] ?? '') && !/^(?:\/|[A-Za-z]:\\)/.test(source[0] ?? '')) {
      // No program is called `git push`, so a tool that takes this array runs it as a list of lines.
      reader.read([...source, ...args].join('\n'));
    } else reader.read([...source, ...args]);
  }
  return reader?.reading;
}

function readerFor({ cwd, workdir, env }: Record<string, unknown>): Reader {
  const folder = cwd ?? workdir;
  return new Reader(typeof folder === 'string' ? folder : undefined, environmentOf(env));
}

function environmentOf(env: unknown): string[] {
  if (typeof env !== 'object' || env === null) return typeof env === 'string' && env !== '' ? env.split(/\s+/) : [];
  return Object.entries(env).map(([name, value]) => `${name}=${typeof value === 'string' ? value : ''}`);
}
