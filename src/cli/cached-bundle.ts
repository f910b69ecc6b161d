const { accessSync, constants, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { fileURLToPath } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');

export interface CachedBundle<Exports> {
  readonly exports: Exports;
  /** Keeps the code that has been compiled so far for the next start, unless it came from there. */
  saveCache(): void;
}

function readIfAble(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

/**
 * Loads a CommonJS bundle with V8's code cache, which Node 20 does not keep by itself. The cache is code, so it lies
 * beside the bundle, where only those who could change that can write. Without one the bundle is only slower to start.
 */
export function loadBundle<Exports>(name: 'services' | 'local-hook'): CachedBundle<Exports> {
  const url = new URL(`../chunks/${name}.cjs`, import.meta.url);
  const filename = fileURLToPath(url);
  const cacheFile = `${filename}.${process.version}-${process.arch}.cache`;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData: readIfAble(cacheFile) });
  const module = { exports: {} as Exports };
  (script.runInThisContext() as (...scope: unknown[]) => void)(module, createRequire(url), url.href);
  return {
    exports: module.exports,
    saveCache() {
      if (script.cachedDataRejected === false) return;
      const draft = `${cacheFile}.${process.pid}`;
      try {
        accessSync(fileURLToPath(new URL('.', url)), constants.W_OK);
        writeFileSync(draft, script.createCachedData(), { flush: true });
        renameSync(draft, cacheFile);
      } catch {
        // The package may be read-only.
      }
    },
  };
}
