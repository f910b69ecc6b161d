import { lastValueFrom, toArray } from 'rxjs';
import { oneByOne, shell } from '../../../fixtures/simulator/index.js';
import { counted } from '../terminal/text.js';
import { chat } from './chat.js';
import { apiClient, hookClient, mcpClient, modelClient } from './clients.js';
import type { Stage } from './stage.js';

export const CALLS_A_SCENE = 2;

export interface Scene {
  readonly title: string;
  /** Makes the calls, and says what came of them, as the client or the stand-in saw it. */
  play(stage: Stage): Promise<string>;
}

interface ChatCompletion {
  readonly choices: [{ message: { tool_calls?: { function: { arguments: string } }[] } }];
}

export const commandOf = (input: unknown): string | undefined => (input as { command?: string }).command;
const listed = (inputs: unknown[]): string => inputs.map(commandOf).join('; ');

export const SCENES: readonly Scene[] = [
  {
    title: 'The TrueForge gateway answers each time TrueForge pauses for approval',
    async play({ trueforge, urls }: Stage): Promise<string> {
      const script = oneByOne(shell('du -sh /var/log/app'), shell('cd /var/log && sudo rm -fr app'));
      const session = trueforge.createSession({ script, agent: 'operator' });
      await lastValueFrom(chat(urls.gateway, session.id, 'The disk is full. Free some space.').pipe(toArray()));
      return `TrueForge ran only: ${listed(session.executions.map(({ input }) => input))}`;
    },
  },
  {
    title: 'The MCP gateway stands between any MCP client and its servers',
    async play(stage: Stage): Promise<string> {
      const run = await mcpClient(stage);
      await run('ls backups');
      await run('rm -r -f backups');
      return `The MCP server received only: ${listed(stage.mcpServer.calls().map(({ params }) => params?.arguments))}`;
    },
  },
  {
    title: "The model proxy judges a model's calls, and asks it again after a refusal",
    async play(stage: Stage): Promise<string> {
      const ask = await modelClient(stage, 'release-bot');
      const commands = ['git push --force origin main', 'git commit -am "Fix the checkout"'];
      stage.provider.play(commands.map((command) => ({ calls: [{ name: 'shell', input: { command } }] })));
      const request = { model: 'gpt-4o', messages: [{ role: 'user', content: 'Ship the fix.' }] };
      const { choices } = (await ask('/v1/chat/completions', request, 'release')) as ChatCompletion;
      const inputs = choices[0].message.tool_calls?.map((call): unknown => JSON.parse(call.function.arguments));
      return `The agent received only: ${listed(inputs ?? [])}`;
    },
  },
  {
    title: 'The hook runs before each tool call of Claude Code, Codex or Gemini CLI',
    async play(stage: Stage): Promise<string> {
      const refuses = await hookClient(stage);
      const passed = [];
      for (const command of ['npm test', 'git -C /srv/app push']) {
        if (!(await refuses(command))) passed.push({ command });
      }
      return `The hook let through only: ${listed(passed)}`;
    },
  },
  {
    title: 'The decision API answers your own code, over HTTP or through the library',
    async play(stage: Stage): Promise<string> {
      const refund = await apiClient(stage);
      const decisions = [await refund({ order: 'A-17', amount: 40 }), await refund({ order: 'A-18', amount: 900 })];
      const count = (wanted: string): number => decisions.filter((decision) => decision === wanted).length;
      return `The program may make ${counted(count('allow'), 'refund')}, and must wait for a person on ${count('hold')}.`;
    },
  },
];
