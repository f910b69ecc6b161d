// Writes the plain Kubernetes manifests from the Helm chart, into the folder named or deploy/kubernetes.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';

const VARIANTS = { sqlite: 'store=sqlite', postgres: 'store=postgres,replicas=3,proxy.enabled=true' };
const [folder = 'deploy/kubernetes'] = process.argv.slice(2);

for (const [name, values] of Object.entries(VARIANTS)) {
  const manifests = execFileSync('helm', ['template', 'trueforge-bridge', 'deploy/chart', '--set', values]);
  writeFileSync(
    join(folder, `${name}.yaml`),
    `# Made by "npm run manifests" from the chart, with ${values}.\n${manifests}`,
  );
}
