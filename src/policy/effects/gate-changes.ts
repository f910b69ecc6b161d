import type { Paths } from './paths/access.js';
import { PathPatterns } from './paths/patterns.js';
import { type Command, isOption } from './shell/reading.js';

/** The rules and the store, and the files by which a coding agent finds, trusts or switches off its hooks. */
const GATE_FILES = [
  '.intutic',
  '.env.intutic',
  '.claude/settings.json',
  '.claude/settings.local.json',
  '.codex/hooks.json',
  '.codex/config.toml',
  '.codex/.env',
  '.gemini/settings.json',
  '.gemini/trustedFolders.json',
  '.gemini/.env',
  '/etc/claude-code',
  '/etc/codex',
  '/etc/gemini-cli',
  '/Library/Application Support/ClaudeCode',
  '/Library/Application Support/GeminiCli',
  'node_modules/trueforge-bridge',
];

/** The bridge's commands that lift what stops an agent. */
const LIFTS =
  /^(?:init|hook|unhalt|import|erase|archive|holds approve|tools accept|keys create|budgets (?:set|clear))(?: |$)/;

let patterns: PathPatterns | undefined;

function liftsGate({ program, args }: Command): boolean {
  const start = /^trueforge-bridge(?:@|$)/.test(program)
    ? 0
    : args.findIndex(
        ({ text }) => program === 'node' && /trueforge-bridge(?:\/dist\/src\/cli\/main\.js)?$/.test(text),
      ) + 1 || undefined;
  if (start === undefined || args.some(({ text }) => text === '--help' || text === '-h')) return false;
  const words = args.slice(start).filter((word) => !isOption(word));
  return LIFTS.test(words.map(({ text }) => text).join(' '));
}

/** Whether a call would change the rules that it is judged by, or whether it is judged at all. */
export function changesGate({ items }: Paths, commands: readonly Command[]): boolean {
  if (commands.some(liftsGate)) return true;
  if (items.length === 0) return false;
  patterns ??= new PathPatterns(GATE_FILES);
  // A folder that is moved, removed or copied into takes its settings along.
  const settingsFolder = /(?:^|\/)\.(?:claude|codex|gemini)\/?$/i;
  return patterns.firstMatch(items) !== undefined || items.some((path) => settingsFolder.test(path));
}
