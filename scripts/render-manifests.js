// Writes the plain Kubernetes manifests from the Helm chart, into the folder named or deploy/kubernetes.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';

const VARIANTS = { sqlite: 'store=sqlite', postgres: 'store=postgres,replicas=3,proxy.enabled=true' };
const [folder = 'deploy/kubernetes'] = process.argv.slice(2);

for (const [name, variant] of Object.entries(VARIANTS)) {
  // A NetworkPolicy needs the labels of the user's own pods.
  const values = `${variant},trueforge.allowDirect=true`;
  const manifests = execFileSync('helm', ['template', 'trueforge-bridge', 'deploy/chart', '--set', values]);
  writeFileSync(
    join(folder, `${name}.yaml`),
    `# Made by "npm run manifests" from the chart, with ${values}.\n${manifests}`,
  );
}
