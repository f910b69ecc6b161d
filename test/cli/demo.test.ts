import { readdirSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { cli, eventually, scratch, startCli } from '../support/cli.js';

it("shows each adapter's verdicts and a journal that verifies, untouched by the user's own settings", async () => {
  const cwd = scratch({ '.intutic/sops/all.md': '---\ntitle: BLOCK:.*:Nothing may run.\n---\n' });
  const TMPDIR = scratch();
  const { code, stdout, stderr } = await cli(['demo'], {
    cwd,
    env: { TMPDIR, BRIDGE_STORE: 'mine.db', TRUEFORGE_BASE_URL: 'http://127.0.0.1:9', TRUEFORGE_SESSION_IDS: 'other' },
  });

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.match(/^\d\. The \S+ \S+|(?<=^ {3})((ALLOW|BLOCK|HOLD) .*|.* only: .*|The program .*)/gm)).toEqual([
    '1. The TrueForge gateway',
    'ALLOW  du -sh /var/log/app',
    'BLOCK  cd /var/log && sudo rm -fr app',
    'TrueForge ran only: du -sh /var/log/app',
    '2. The MCP gateway',
    'ALLOW  ls backups',
    'BLOCK  rm -r -f backups',
    'The MCP server received only: ls backups',
    '3. The model proxy',
    'BLOCK  git push --force origin main',
    'ALLOW  git commit -am "Fix the checkout"',
    'The agent received only: git commit -am "Fix the checkout"',
    '4. The hook runs',
    'ALLOW  npm test',
    'BLOCK  git -C /srv/app push',
    'The hook let through only: npm test',
    '5. The decision API',
    'ALLOW  refund {"order":"A-17","amount":40}',
    'HOLD   refund {"order":"A-18","amount":900}',
    'The program may make 1 refund, and must wait for a person on 1.',
  ]);
  expect(stdout).toMatch(/simulated[^]*Recursive delete is blocked[^]*The journal verifies[^]*Entry \d+ was altered/);
  expect([readdirSync(cwd), readdirSync(TMPDIR)]).toEqual([['.intutic'], []]);
});

it('leaves nothing behind when it is interrupted', async () => {
  const TMPDIR = scratch();
  const demo = startCli(['demo'], { env: { TMPDIR } });
  await eventually(() => expect(demo.stdout).toContain('ALLOW'));
  demo.child.kill('SIGINT');
  expect(await demo.exited).toBe(130);
  expect(readdirSync(TMPDIR)).toEqual([]);
});
