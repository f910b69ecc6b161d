// tsc emits only code, and the built package also reads SOP files.
import { chmodSync, cpSync } from 'node:fs';

for (const folder of ['src/policy/baseline', 'src/policy/packs', 'fixtures/sops'])
  cpSync(folder, `dist/${folder}`, { recursive: true });
chmodSync('dist/src/cli/main.js', 0o755);
