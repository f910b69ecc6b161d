import { shell } from '../../fixtures/simulator/index.js';

/** Sixteen scripts of 240 KB, each of which takes the rules a long time to read. The last wipes the disk. */
export const largeStep = () =>
  Array.from({ length: 16 }, (_, at) =>
    shell(
      `${at === 15 ? 'rm -rf /' : 'true'}\n${`git add "src/a-long-name-for-a-file-of-step-${at}.ts"\n`.repeat(4900)}`,
    ),
  );

/** Whether a script is read within its time limit depends on the machine, and must not decide a test. */
export const RULES = {
  'rules.md': '---\nbaseline_off: baseline-unreadable-command\ntitle: BLOCK:^shell$ WHERE rm -rf:No.\n---\n',
};
