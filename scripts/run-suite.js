// Runs a suite that needs one thing from outside the repository, which its tests read from SUITE_TARGET.
import { spawnSync } from 'node:child_process';
import process from 'node:process';
import { base } from '../jest.config.js';

const TARGETS = {
  live: 'TRUEFORGE_URL',
  'live-clients': 'TRUEFORGE_URL',
  'live-oidc': 'TRUEFORGE_URL',
  conformance: 'DIR',
  agents: 'DIR',
  intutic: 'INTUTIC_CHECKOUT',
  core: 'TRUEFORGE_CORE_DIR',
};
const [suite, target, ...jestArguments] = process.argv.slice(2);

if (!target) {
  process.stderr.write(`Usage: npm run test:${suite.replace('-', ':')} -- ${TARGETS[suite]}\n`);
  process.exit(2);
}

const config = JSON.stringify({ ...base, testMatch: [`<rootDir>/test/**/*.${suite}.ts`] });
const jest = ['npm', 'run', '--silent', 'jest', '--', '--runInBand', '--config', config, ...jestArguments];
// Coding agents reach for their makers' servers unasked.
const [program, ...args] = suite === 'agents' ? ['scripts/loopback-only.sh', ...jest] : jest;
const { status, error } = spawnSync(program, args, { stdio: 'inherit', env: { ...process.env, SUITE_TARGET: target } });
if (error) throw error;
process.exit(status ?? 1);
