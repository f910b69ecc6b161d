import type { RuleSources } from './compile.js';
import { sopFrom, type SopText } from './sop-folder.js';

/** A rule set as plain data, from which another thread can compile the same policy without reading the rules folder. */
export interface PortableRules extends Omit<RuleSources, 'local'> {
  readonly files: readonly SopText[];
}

export const toPortable = ({ local, ...rest }: RuleSources): PortableRules => ({
  ...rest,
  files: local.sops.map(({ file, source, texts }) => ({ file, source, texts })),
});

export const fromPortable = ({ files, ...rest }: PortableRules): RuleSources => ({
  ...rest,
  local: { sops: files.map(sopFrom) },
});
