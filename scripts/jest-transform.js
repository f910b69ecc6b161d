// Strips the types from a test's TypeScript. `npm run typecheck` checks them, so Jest has no need to load the compiler.
import { transformSync } from 'esbuild';

export default {
  process(source, sourcefile) {
    const tsconfigRaw = { compilerOptions: { verbatimModuleSyntax: true } };
    return transformSync(source, { sourcefile, loader: 'ts', target: 'node20', sourcemap: 'inline', tsconfigRaw });
  },
};
