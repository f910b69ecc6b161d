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
  return reader;
}

function readerFor({ cwd, workdir, env }: Record<string, unknown>): Reader {
  const folder = cwd ?? workdir;
  const reader = new Reader(typeof folder === 'string' ? folder : undefined);
  if (typeof env === 'string') reader.assignments.push(env);
  else if (typeof env === 'object' && env !== null) {
    for (const [name, value] of Object.entries(env))
      reader.assignments.push(`${name}=${typeof value === 'string' ? value : ''}`);
  }
  return reader;
}
