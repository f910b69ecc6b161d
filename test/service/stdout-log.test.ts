import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from '@jest/globals';
import { jsonLines, ROOT } from '../support/cli.js';

const whileDiskIsFull = (lines) => `
  import fs from 'node:fs';
  import { stdoutLog } from '${pathToFileURL(join(ROOT, 'dist/src/integrations/telemetry/stdout-log.js'))}';
  const log = stdoutLog();
  const { writeSync } = fs;
  fs.writeSync = () => { throw Object.assign(new Error('no space left'), { code: 'ENOSPC' }); };
  for (let line = 0; line < ${lines}; line++) log.info('x'.repeat(2 ** 20));
  fs.writeSync = writeSync;
  for (const text of ['x'.repeat(2 ** 20), 'x'.repeat(2 ** 20)]) log.warn(text);
`;

it.each([
  [2, { info: 2, warn: 2 }],
  [40, { info: 15, warn: 1 }],
])('outlasts a full disk for %d large lines, and then writes those that it had room for', (lines, expected) => {
  const { status, stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', whileDiskIsFull(lines)], {
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  const count = (name) => jsonLines(stdout).filter(({ level }) => level === name).length;
  expect([status, { info: count('info'), warn: count('warn') }]).toEqual([0, expected]);
});
