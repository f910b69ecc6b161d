import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { cli, eventually } from '../support/cli.js';
import { startServe } from '../support/serve.js';

it('does not start once its rule files have gone, until a file says that there are none', async () => {
  const serve = await startServe(undefined, { rules: { 'team.md': '---\ndeny_commands: unlink\n---\n' } });
  await eventually(async () => expect((await serve.api('/log?events=rules_changed')).body.data).toHaveLength(1));
  await serve.stop();
  rmSync(join(serve.sops, 'team.md'));

  const env = { BRIDGE_STORE: serve.store, BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: 'off' };
  for (const [args, cause] of [
    [['--sops', serve.sops], 'has no rule file'],
    [[], 'No rules folder was found'],
  ]) {
    const stderr = expect.stringMatching(new RegExp(`${cause}.*team.md.*none.md`));
    expect(await cli(['serve', '--local', ...args], { env })).toMatchObject({ code: 1, stderr });
  }

  writeFileSync(join(serve.sops, 'none.md'), '');
  expect((await fetch((await serve.restart()).url('/readyz'))).status).toBe(200);
});
