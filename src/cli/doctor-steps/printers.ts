import colors from 'picocolors';
import type { Outcome } from '../../tools/doctor/apply.js';
import type { AuditedAgent, Coverage, Gap } from '../../tools/doctor/coverage.js';
import type { Change } from '../../tools/doctor/plan.js';
import { printable } from '../../util/printable.js';
import { printJson, printLine } from '../terminal/output.js';
import { counted } from '../terminal/text.js';
import type { Check } from './checks.js';

export interface Summary {
  readonly ok: boolean;
  readonly blind: number;
  readonly unchecked: number;
  readonly failed: number;
  readonly warnings: number;
}

export interface Printer {
  change(change: Change, outcome: Outcome): Promise<void>;
  nothingToChange(): Promise<void>;
  report(checks: readonly Check[], coverage: Pick<Coverage, 'agents' | 'gaps'>, summary: Summary): Promise<void>;
}

export const forPrograms: Printer = {
  change: (change, outcome) => printJson({ event: 'change', ...change, ...outcome }),
  nothingToChange: () => Promise.resolve(),
  async report(checks, { agents, gaps }, summary) {
    for (const check of checks) await printJson({ event: 'check', ...check });
    for (const agent of agents) await printJson({ event: 'agent', ...agent });
    for (const gap of gaps) await printJson({ event: 'gap', ...gap });
    await printJson({ event: 'summary', ...summary });
  },
};

const { bold, dim, green, red, yellow } = colors;
const WIDTH = 10;
const LABELS = {
  ok: green('ok'.padEnd(WIDTH)),
  warning: yellow('WARNING'.padEnd(WIDTH)),
  failed: red('FAILED'.padEnd(WIDTH)),
  skipped: dim('skipped'.padEnd(WIDTH)),
  blind: red('BLIND'.padEnd(WIDTH)),
  unchecked: yellow('UNCHECKED'.padEnd(WIDTH)),
  note: dim('note'.padEnd(WIDTH)),
  applied: green('changed'.padEnd(WIDTH)),
  planned: dim('planned'.padEnd(WIDTH)),
  deferred: yellow('DEFERRED'.padEnd(WIDTH)),
  fix: dim('fix'.padEnd(WIDTH)),
  none: ' '.repeat(WIDTH),
};
const TITLES: Record<string, string> = { trueforge: 'TrueForge', mcp: 'MCP gateway' };
const titled = (name: string): string => TITLES[name] ?? name[0]!.toUpperCase() + name.slice(1);

const row = (label: keyof typeof LABELS, text: string): Promise<void> =>
  printLine(`  ${LABELS[label]}${printable(text)}`);
const heading = (text: string): Promise<void> => printLine(`\n${bold(printable(text))}`);

function subjectOf({ server, tool, provider, session_id }: Gap): string {
  const name = provider === undefined ? [server, tool].filter(Boolean).join('/') : `Provider ${provider}`;
  return name && `${name}${session_id ? ` in session ${session_id}` : ''}: `;
}

async function printGaps(gaps: readonly Gap[]): Promise<void> {
  const isRoutine = ({ kind, severity }: Gap): boolean => kind === 'built_in' && severity === 'note';
  for (const gap of gaps) if (!isRoutine(gap)) await row(gap.severity, subjectOf(gap) + gap.reason);
  for (const fix of new Set(gaps.flatMap((gap) => gap.fix ?? []))) await row('fix', fix);
  const builtIns = gaps.filter(isRoutine).map(({ tool }) => tool);
  if (builtIns.length > 0) await row('note', `Built in: ${builtIns.join(', ')}`);
}

function titleOf({ name, session_ids: ids, model, proxied }: AuditedAgent): string {
  const others = ids && ids.length > 1 ? ` and ${counted(ids.length - 1, 'other')}` : '';
  const who = ids ? `Inline agent of session ${ids[0]}${others}` : `Agent ${name}`;
  return `${who} (${model}${proxied ? ', through the proxy' : ''})`;
}

function conclusion({ ok, blind, unchecked, failed, warnings }: Summary, checks: readonly Check[]): string {
  // Only TrueForge lists its tools, so without it nothing is known of blind spots.
  if (ok && !checks.some(({ name, status }) => name === 'trueforge' && status === 'ok'))
    return green('No check failed.');
  if (ok && warnings > 0) return yellow(`Every call is seen, but the rules have ${counted(warnings, 'unknown name')}.`);
  if (ok) return green('No blind spots.');
  const parts = [
    blind > 0 && counted(blind, 'blind spot'),
    unchecked > 0 && `${counted(unchecked, 'thing')} unchecked`,
    failed > 0 && counted(failed, 'failure'),
    warnings > 0 && counted(warnings, 'unknown name'),
  ];
  return red(`${parts.filter(Boolean).join(', ')}.`);
}

export const forPeople: Printer = {
  async change({ target, name, edits }, { status, reason }) {
    await row(status, `${target} ${name}${reason ? `: ${reason}` : ''}`);
    const shown = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
    for (const { field, from, to } of edits) await row('none', `${field}: ${shown(from)} -> ${shown(to)}`);
  },
  nothingToChange: () => printLine('Nothing to change.'),
  async report(checks, { agents, gaps }, summary) {
    await heading('Checks');
    for (const { name, status, detail } of checks) await row(status, `${titled(name)}: ${detail}`);

    const byAgent = new Map<string | undefined, Gap[]>([
      [undefined, []],
      ...agents.map(({ name }): [string, Gap[]] => [name, []]),
    ]);
    for (const gap of gaps) byAgent.get(gap.agent)?.push(gap);
    for (const agent of agents) {
      const own = byAgent.get(agent.name) ?? [];
      await heading(titleOf(agent));
      if (own.every(({ severity }) => severity === 'note')) await row('ok', 'No blind spot.');
      await printGaps(own);
    }
    const isNews = ({ reason }: Gap): boolean => !checks.some(({ detail }) => reason.endsWith(detail));
    const serverWide = (byAgent.get(undefined) ?? []).filter(isNews);
    if (serverWide.length > 0) await heading('The server');
    await printGaps(serverWide);
    await printLine(`\n${conclusion(summary, checks)}`);
  },
};
