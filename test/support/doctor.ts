import { cli, jsonLines } from './cli.js';

/** Runs `doctor --json` against the TrueForge at `url`. `faults` are the gaps that are more than notes. */
export async function doctor(url, args = [], { env, cwd } = {}) {
  const run = await cli(['doctor', '--json', ...args], { cwd, env: { TRUEFORGE_BASE_URL: url, ...env } });
  const all = (kind) => jsonLines(run.stdout).filter(({ event }) => event === kind);
  return {
    ...run,
    checks: Object.fromEntries(all('check').map((check) => [check.name, check])),
    changes: all('change'),
    gaps: all('gap'),
    faults: all('gap').filter(({ severity }) => severity !== 'note'),
  };
}
