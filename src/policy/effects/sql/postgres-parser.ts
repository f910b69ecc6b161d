import { postgresFiles } from './postgres-files.js';

/** The part of libpg-query's WebAssembly build that is used. */
interface Instance {
  lengthBytesUTF8(text: string): number;
  stringToUTF8(text: string, pointer: number, size: number): void;
  UTF8ToString(pointer: number): string;
  getValue(pointer: number, type: 'i32'): number;
  _malloc(size: number): number;
  _free(pointer: number): void;
  _wasm_parse_query_raw(text: number): number;
  _wasm_free_parse_result(result: number): void;
}

/** Node's types leave this global out. */
declare const WebAssembly: { Module: new (binary: Uint8Array) => object };

const RESULT_ERROR_OFFSET = 8;

let instance: Instance | undefined;

/**
 * The package's own entry point can only start asynchronously, and a call is judged synchronously. Its loader starts at
 * once when it is handed a compiled module, so that is called instead, and package.json pins the version.
 */
function start(): Instance {
  const { load, binary } = postgresFiles();
  const started = { compiledWasm: new WebAssembly.Module(binary) };
  // A failed start shows in the first use.
  load(started).catch(() => undefined);
  return started as unknown as Instance;
}

/** The syntax tree that PostgreSQL's own parser gives, or undefined if it refuses the text. It loads on first use. */
export function parsePostgres(text: string): unknown {
  const parser = (instance ??= start());
  // A call that throws leaves the instance's memory in doubt, so it is put back only after one that returns.
  instance = undefined;
  const bytes = Buffer.from(text).toString();
  const size = parser.lengthBytesUTF8(bytes) + 1;
  const pointer = parser._malloc(size);
  parser.stringToUTF8(bytes, pointer, size);
  const result = parser._wasm_parse_query_raw(pointer);
  const failed = parser.getValue(result + RESULT_ERROR_OFFSET, 'i32') !== 0;
  const json = failed ? undefined : parser.UTF8ToString(parser.getValue(result, 'i32'));
  parser._free(pointer);
  parser._wasm_free_parse_result(result);
  instance = parser;
  return json === undefined ? undefined : JSON.parse(json);
}
