import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../util/errors.js';
import { capMemory } from './cap-memory.js';
import { type CompiledModule, wasm } from './webassembly.js';

const MAX_FILE_BYTES = 32 * 2 ** 20;
const EXTENSION = /\.wasm$/i;
const IMPORTS = ['log_info', 'trace', 'abort', 'read_referenced_file'];
const EXPORTS = { memory: 'memory', allocate: 'function', evaluate: 'function' };

export interface Filter {
  readonly file: string;
  /** The last version that loaded, if any has. */
  readonly module?: CompiledModule;
  /** Why the present version will not load. */
  readonly fault?: string;
}

export const nameOf = ({ file }: Filter): string => file.replace(EXTENSION, '');

/** Lowest number first. Dot-files are skipped: editors and ConfigMaps keep copies there. */
const filesIn = (dir: string): string[] =>
  readdirSync(dir)
    .filter((file) => EXTENSION.test(file) && !file.startsWith('.'))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));

function orFault(stamp: () => string): string {
  try {
    return stamp();
  } catch (error) {
    return messageOf(error);
  }
}

function fileStamp(path: string): string {
  const { ino, size, mtimeMs, ctimeMs } = statSync(path);
  return [path, ino, size, mtimeMs, ctimeMs].join();
}

/** Differs whenever loading the folder again could give something else. */
export const filtersStamp = (dir: string): string =>
  orFault(() =>
    filesIn(dir)
      .map((file) => orFault(() => fileStamp(join(dir, file))))
      .join('\n'),
  );

function compile(path: string): CompiledModule {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > MAX_FILE_BYTES) throw new Error('it is larger than 32 MiB');
  const bytes = readFileSync(path);
  const asWritten = new wasm.Module(bytes);

  for (const { module, name, kind } of wasm.Module.imports(asWritten)) {
    if (module === 'env' && kind === 'function' && IMPORTS.includes(name)) continue;
    throw new Error(`it imports ${module}.${name}, and a filter may import only ${IMPORTS.join(', ')} from env`);
  }
  const exported = wasm.Module.exports(asWritten);
  for (const [name, kind] of Object.entries(EXPORTS)) {
    if (!exported.some((each) => each.name === name && each.kind === kind)) {
      throw new Error(`it exports no ${kind} named ${name}`);
    }
  }
  return new wasm.Module(capMemory(bytes));
}

/** Never throws. Whatever has broken since the `previous` load keeps its last good version. */
export function loadFilters(dir: string, previous: readonly Filter[] = []): Filter[] {
  let files: string[];
  try {
    files = filesIn(dir);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const fault = `its folder cannot be read (${code})`;
    const known = code === 'ENOENT' ? previous.filter(({ module }) => module) : previous;
    if (known.length === 0 && code !== 'ENOENT') return [{ file: '*.wasm', fault }];
    return known.map((filter) => ({ ...filter, fault }));
  }
  return files.map((file) => {
    try {
      return { file, module: compile(join(dir, file)) };
    } catch (error) {
      return { file, module: previous.find((filter) => filter.file === file)?.module, fault: messageOf(error) };
    }
  });
}
