import type { ScriptedCall } from '../../fixtures/simulator/index.js';
import { MAX_COMMAND_BYTES, MAX_JSON_BYTES } from '../../src/core/input/limits.js';

/** Numbered lines, up to this many bytes as JSON. */
function linesOf(bytes: number, line: (at: number) => string): string {
  let text = '';
  for (let at = 0, size = 0; (size += JSON.stringify(line(at)).length) < bytes; at++) text += `${line(at)}\n`;
  return text;
}

const script = (bytes: number, name = 0): ScriptedCall => ({
  tool: 'shell',
  input: { command: linesOf(bytes, (at) => `if [ -f "$DIR/${name}-${at}" ]; then git add "src/${at}.ts"; fi`) },
});

const LARGEST = MAX_JSON_BYTES - 100;

const secret = (at: number): string => `DB_${at}=postgres://app:pw${at}Xy@db.internal/app`;

/** Steps at the limits of what is judged, by name. */
export const LARGE_STEPS: Record<string, () => ScriptedCall[]> = {
  step: () => Array.from({ length: 16 }, (_, name) => script(240_000, name)),
  many: () => Array.from({ length: 500 }, (_, name) => script(2000, name)),
  shell: () => [script(MAX_COMMAND_BYTES)],
  sql: () => [
    { tool: 'query', input: { sql: linesOf(LARGEST, (at) => `UPDATE orders SET total = ${at} WHERE id = ${at};`) } },
  ],
  code: () => [
    {
      tool: 'python',
      input: {
        code: linesOf(
          LARGEST,
          (at) => `rows_${at} = parse(open("in/${at}.csv").read(), columns=["id", "name", "total"], strict=True)`,
        ),
      },
    },
  ],
  json: () => [
    {
      tool: 'import_rows',
      input: { rows: Array.from({ length: 28_000 }, (_, id) => ({ id, name: `row ${id}`, n: 1 })) },
    },
  ],
  secrets: () => [{ tool: 'write_file', input: { path: 'settings.txt', content: linesOf(LARGEST, secret) } }],
};
