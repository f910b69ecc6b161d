// The library's bundle has the files themselves in place of this module: see scripts/bundle-library.js.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

/** libpg-query's WebAssembly, and the script that starts it. */
export function postgresFiles(): { load: (options: object) => Promise<unknown>; binary: Uint8Array } {
  const require = createRequire(import.meta.url);
  return {
    load: require('libpg-query/wasm/libpg-query.js') as (options: object) => Promise<unknown>,
    binary: readFileSync(require.resolve('libpg-query/wasm/libpg-query.wasm')),
  };
}
