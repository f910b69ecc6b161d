export interface Memory {
  readonly buffer: ArrayBuffer;
}

export type CompiledModule = object;

interface Api {
  readonly Module: {
    new (bytes: Uint8Array): CompiledModule;
    imports(module: CompiledModule): { module: string; name: string; kind: string }[];
    exports(module: CompiledModule): { name: string; kind: string }[];
  };
  readonly RuntimeError: new () => Error;
  readonly Instance: new (module: CompiledModule, imports: object) => { readonly exports: unknown };
}

/** TypeScript declares this global only together with the browser's. */
export const { WebAssembly: wasm } = globalThis as unknown as { WebAssembly: Api };
