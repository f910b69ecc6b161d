import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { assertLoopbackOnly } from '../../../fixtures/loopback-only.js';
import { jsonLines, scratch } from '../../support/cli.js';

// For each agent: `setUp` points it at the proxy as docs/coding-agents.md says, `read`, `write` and `shell` are its model's
// calls, `fileIn` finds what was read in the next request, and `outcome` reads what the program printed.

const KEY = 'made-up-key';

const claudeCode = {
  program: 'claude',
  setUp: (url, prompt) => ({
    args: ['--allowedTools', 'Bash,Read,Write', '--output-format', 'json', '--print', prompt],
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY },
  }),
  read: (file_path) => ({ name: 'Read', input: { file_path } }),
  write: (file_path, content) => ({ name: 'Write', input: { file_path, content } }),
  shell: (command) => ({ name: 'Bash', input: { command } }),
  fileIn({ messages }) {
    const result = messages.flatMap(({ content }) => content).findLast(({ type }) => type === 'tool_result');
    return result.content.match(/(?<=^ *\d+\t).*/gm).join('\n');
  },
  outcome(stdout) {
    const { result, session_id } = JSON.parse(stdout);
    return { reply: result, session: session_id };
  },
};

const exec = (code) => ({ name: 'exec', freeform: true, input: code });
const codexShell = (cmd) => exec(`text((await tools.exec_command(${JSON.stringify({ cmd })})).output);`);

/** Its default model has one tool, which takes JavaScript. */
const codex = (config) => ({
  program: 'codex',
  setUp: (url, prompt) => ({
    args: ['exec', '--json', '--skip-git-repo-check', '--sandbox', 'workspace-write', prompt],
    env: { CODEX_API_KEY: KEY },
    files: { '.codex/config.toml': config(url) },
  }),
  read: (path) => codexShell(`cat ${path}`),
  write(path, content) {
    const patch = `*** Begin Patch\n*** Add File: ${path}\n${content.replace(/^(?=[^])/gm, '+')}*** End Patch`;
    return exec(`text(await tools.apply_patch(${JSON.stringify(patch)}));`);
  },
  shell: codexShell,
  fileIn: ({ input }) => input.findLast(({ type }) => type === 'custom_tool_call_output').output.at(-1).text,
  outcome(stdout) {
    const events = jsonLines(stdout);
    const { item } = events.findLast(({ item }) => item?.type === 'agent_message');
    // It tells of each attempt to reconnect in this way.
    const errors = events.filter(({ type }) => type === 'error');
    return { reply: item.text, session: events[0].thread_id, ...(errors.length > 0 && { errors }) };
  },
});

const geminiCli = {
  program: 'gemini',
  setUp(url, prompt) {
    // It sends no session id of its own.
    const session = randomUUID();
    return {
      args: ['--session-id', session, '--approval-mode', 'yolo', '--output-format', 'json', '--prompt', prompt],
      env: {
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_API_KEY: KEY,
        GEMINI_CLI_CUSTOM_HEADERS: `x-session-id: ${session}`,
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
      },
      files: { '.gemini/settings.json': JSON.stringify({ security: { auth: { selectedType: 'gemini-api-key' } } }) },
    };
  },
  /** It first asks a small model which model the task needs. */
  sideAnswer: ({ tools }) => !tools && { text: '{"complexity_reasoning":"A few steps.","complexity_score":20}' },
  read: (file_path) => ({ name: 'read_file', input: { file_path } }),
  write: (file_path, content) => ({ name: 'write_file', input: { file_path, content } }),
  shell: (command) => ({ name: 'run_shell_command', input: { command } }),
  fileIn: ({ contents }) => contents.at(-1).parts[0].functionResponse.response.output,
  outcome(stdout) {
    const { response, session_id } = JSON.parse(stdout);
    return { reply: response, session: session_id };
  },
};

export const AGENTS = {
  'Claude Code': claudeCode,
  'Codex, with a provider of its own': codex(
    (url) => `model_provider = "bridge"
[model_providers.bridge]
name = "trueforge-bridge"
base_url = "${url}/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
`,
  ),
  'Codex, whose built-in provider tries a WebSocket first': codex((url) => `openai_base_url = "${url}/v1"\n`),
  'Gemini CLI': geminiCli,
};

/** Runs an agent to its end in `cwd`, with a new home and none of our environment. `signal` stops it. */
export async function runAgent(agent, { url, prompt, cwd, signal, variables, prepareHome }) {
  assertLoopbackOnly();
  const { args, env, files } = agent.setUp(url, prompt);
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const HOME = scratch(files);
  await prepareHome?.(HOME);
  const child = spawn(join(resolve(process.env.SUITE_TARGET), 'node_modules/.bin', agent.program), args, {
    cwd,
    env: { PATH, HOME, TMPDIR: scratch(), ...env, ...variables },
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
  });
  const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  if (code !== 0) throw new Error(`${agent.program} exited with ${code}.\n${stdout}\n${stderr}`);
  return agent.outcome(stdout);
}
