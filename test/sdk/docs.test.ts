import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { filesLike, newcomerShell, read } from '../docs/pages.js';
import { ROOT, scratch } from '../support/cli.js';
import { compile, snippets } from './snippets.js';
import { link, node } from './support.js';

const COMPILING_MS = 300_000;
const manifest = JSON.parse(read('package.json'));

const MASTRA_SETUP = {
  'setup.ts': `
    import { createTool } from '@mastra/core/tools';
    import { z } from 'zod';
    const inputSchema = z.object({ command: z.string() });
    const outputSchema = z.object({ exitCode: z.number() });
    export const shell = createTool({ id: 'shell', description: '', inputSchema, outputSchema, execute: async () => ({ exitCode: 0 }) });
    const call = { type: 'tool-call', toolCallId: 'c', toolName: 'shell', input: '{"command":"git push"}' };
    const replies = [{ content: [call], finishReason: 'tool-calls' }, { content: [{ type: 'text', text: 'No.' }], finishReason: 'stop' }];
    const doGenerate = async () => ({ ...replies.shift(), usage: {}, warnings: [] });
    export const model = { specificationVersion: 'v2', provider: 'p', modelId: 'm', supportedUrls: {}, doGenerate } as never;`,
};

const TRUEFORGE_SETUP = {
  'stand-in.js': read('test/sdk/trueforge/stand-in.ts'),
  'setup.d.ts': `
    export const session: import('trueforge-bridge/trueforge').EmbeddedSession<object>;
    export const resolver: () => object;`,
  'setup.js': `
    import { oneByOne, question, shell, startSimulator } from '${join(ROOT, 'dist/fixtures/simulator/index.js')}';
    import { standIn } from './stand-in.js';
    const simulator = await startSimulator({ contract: 'new-turn' });
    await simulator.stop();
    const script = oneByOne(shell('git status'), question('Where?'), shell('git push'));
    export const session = standIn(simulator.createSession({ script }));
    export const resolver = () => ({});`,
};

/** A project with the package as it is published: its own files and dependencies, and nothing else of this checkout. */
function installedProject(files, packages = {}) {
  const folder = scratch({ 'package.json': '{"type":"module"}', ...files });
  const installed = join(folder, 'node_modules/trueforge-bridge');
  for (const path of filesLike('package.json', ...manifest.files)) cpSync(join(ROOT, path), join(installed, path));
  for (const name of Object.keys(manifest.dependencies)) link(folder, name, join(ROOT, 'node_modules', name));
  for (const [name, source] of Object.entries(packages)) link(folder, name, join(ROOT, 'node_modules', source));
  return folder;
}

/** A page's `md` block is its rule file, and each `ts` block is a program that prints the `text` block after it. */
function examplesOf(page) {
  const blocks = snippets(page);
  expect(blocks.map(({ language }) => language).join(' ')).toMatch(/^md( ts text)+( sh)?$/);
  const programs = blocks.flatMap(({ language, code }, n) =>
    language === 'ts' ? [{ name: `example-${n}`, code, output: blocks[n + 1].code }] : [],
  );
  const sources = Object.fromEntries(programs.map(({ name, code }) => [`${name}.ts`, code]));
  return { programs, files: { '.intutic/sops/rules.md': blocks[0].code, ...sources } };
}

describe('the examples compile and print what the page says', () => {
  it.each([
    ['sdk.md', 'no framework', {}, {}],
    ['embedded-trueforge.md', 'a stand-in', TRUEFORGE_SETUP, {}],
    ['mastra.md', 'the latest Mastra', MASTRA_SETUP, { '@mastra/core': '@mastra/core', zod: 'zod' }],
    ['mastra.md', 'Mastra 1.59', MASTRA_SETUP, { '@mastra/core': 'mastra-core-1.59', zod: 'zod' }],
  ])(
    '%s, with %s',
    async (page, _, setup, packages) => {
      const { programs, files } = examplesOf(page);
      const folder = installedProject({ ...files, ...setup }, packages);
      expect(await compile(folder, 'NodeNext')).toEqual([]);
      for (const { name, output } of programs) {
        const { code, stdout, stderr } = await node(folder, [`${name}.js`], { MASTRA_TELEMETRY_DISABLED: '1' });
        expect({ name, stdout, failure: code === 0 ? '' : stderr }).toEqual({ name, stdout: output, failure: '' });
      }
    },
    COMPILING_MS,
  );

  it('sdk.md, in a shell', () => {
    const { code } = snippets('sdk.md').find(({ language }) => language === 'sh');
    expect(execFileSync('sh', ['-ec', code], { ...newcomerShell(), encoding: 'utf8' })).toMatch(
      /\nhttp:\/\/localhost:4000\/v1\n$/,
    );
  });
});

it.each(['NodeNext', 'Bundler'])(
  'the types resolve under %s, whole, with no framework installed',
  async (resolution) => {
    const folder = installedProject({
      'host.ts': `import { Gate } from 'trueforge-bridge/gate';
        import { governAgent, intuticHooks } from 'trueforge-bridge/mastra';
        import { intuticApprovalResponder } from 'trueforge-bridge/trueforge';
        export const made = [intuticHooks({ gate: new Gate() }), governAgent({}), intuticApprovalResponder()];
        new Gate({ enforce: 'yes' });`,
    });
    const errors = await compile(folder, resolution, { noEmit: true, skipLibCheck: false });
    expect(errors).toEqual([expect.stringMatching(/^host\.ts\(5,.*'string'/)]);
  },
  COMPILING_MS,
);
