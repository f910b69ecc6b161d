// tsc emits only code, and the built package also reads SOP files.
import { cpSync } from 'node:fs';

for (const folder of ['src/policy/baseline', 'src/policy/packs', 'fixtures/sops'])
  cpSync(folder, `dist/${folder}`, { recursive: true });
