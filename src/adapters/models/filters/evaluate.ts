import type { FilterObjection } from './context.js';
import { READ_ERRORS } from './referenced-files.js';
import { type CompiledModule, type Memory, wasm } from './webassembly.js';

const MAX_TEXT_BYTES = 4096;
const MAX_READS = 64;
const EFFECTS = [undefined, 'block', 'block', 'reask'] as const;

type Objection = Omit<FilterObjection, 'filter'>;

interface Exports {
  readonly memory: Memory;
  readonly _initialize?: () => void;
  readonly _start?: () => void;
  readonly allocate: (length: number) => number;
  readonly evaluate: (pointer: number, length: number) => unknown;
  readonly reason_ptr?: () => number;
  readonly reason_len?: () => number;
}

/** All that a filter can reach. */
export interface Host {
  /** `text` is only called if the line will be kept. */
  readonly log: (text: () => string) => void;
  readonly readFile: (path: string) => Uint8Array | number;
}

function importsFor(memory: () => Buffer, host: Host): object {
  /** AssemblyScript's strings are UTF-16, after their length in bytes. */
  const scriptString = (pointer: number): string => {
    if (pointer < 4 || pointer > memory().length) return '';
    const length = Math.min(memory().readUInt32LE(pointer - 4), MAX_TEXT_BYTES);
    return memory().toString('utf16le', pointer, pointer + length);
  };
  const fits = (pointer: number, length: number): boolean =>
    pointer >= 0 && length >= 0 && pointer + length <= memory().length;
  let reads = 0;

  return {
    log_info: (pointer: number, length: number) => host.log(() => textAt(memory(), pointer, length)),
    trace: (pointer: number, count: number, ...values: number[]) =>
      host.log(() => [scriptString(pointer), ...values.slice(0, count)].join(' ')),
    abort(message: number, _file: number, line: number) {
      throw new Error(`it aborted at line ${line}: ${scriptString(message) || 'no message'}`);
    },
    /** With no room given, it tells the length. */
    read_referenced_file(pathPointer: number, pathLength: number, pointer: number, room: number): number {
      if (++reads > MAX_READS) return READ_ERRORS.tooMany;
      if (!fits(pathPointer, pathLength) || pathLength > MAX_TEXT_BYTES || !fits(pointer, room)) {
        return READ_ERRORS.badArguments;
      }
      const content = host.readFile(textAt(memory(), pathPointer, pathLength));
      if (typeof content === 'number') return content;
      if (room > 0 && room < content.length) return READ_ERRORS.noRoom;
      if (room > 0) memory().set(content, pointer);
      return content.length;
    },
  };
}

const textAt = (memory: Buffer, pointer: number, length: number): string =>
  memory.toString('utf8', pointer, pointer + Math.min(length, MAX_TEXT_BYTES));

/** Runs a filter in an instance of its own, so that nothing of one request is there for the next. It may throw. */
export function evaluate(module: CompiledModule, context: Uint8Array, host: Host): Objection | undefined {
  const instance: { exports?: Exports } = {};
  // Read anew each time, as growing replaces the buffer. A start function runs before there is one.
  const memory = (): Buffer => Buffer.from(instance.exports?.memory.buffer ?? new ArrayBuffer(0));
  const guest = new wasm.Instance(module, { env: importsFor(memory, host) }).exports as Exports;
  instance.exports = guest;
  try {
    return ask(guest, memory, context);
  } catch (error) {
    if (!(error instanceof wasm.RuntimeError)) throw error;
    // A compiler's allocator traps when it is refused more, and says nothing.
    const mebibytes = Math.ceil(memory().length / 2 ** 20);
    throw new Error(`it trapped (${error.message}) with ${mebibytes} MiB of memory in use`, { cause: error });
  }
}

function ask(guest: Exports, memory: () => Buffer, context: Uint8Array): Objection | undefined {
  // Compilers may leave a module's globals to this, and without it a list of what to block would be empty.
  (guest._initialize ?? guest._start)?.();
  const pointer = guest.allocate(context.length);
  if (!(pointer >= 0 && pointer + context.length <= memory().length)) {
    throw new Error(`allocate gave no room for the ${context.length} bytes of the context`);
  }
  memory().set(context, pointer);
  const code = guest.evaluate(pointer, context.length);
  if (typeof code !== 'number' || !(code in EFFECTS)) throw new Error(`it returned ${String(code)}, and not 0 to 3`);

  const effect = EFFECTS[code];
  if (!effect) return undefined;
  const [at = 0, length = 0] = [guest.reason_ptr?.(), guest.reason_len?.()];
  return { effect, reason: textAt(memory(), at, length) };
}
