import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ToolInput } from '../../src/policy/call.js';
import type { PatternRule } from '../../src/policy/policy.js';

/**
 * `one tool` puts every rule and every call on `shell`, where an index by tool is no help.
 * `no lookaheads` is `many tools` without the patterns that a RegExp is slow on, and so is the loop's best case.
 */
export type Spread = 'many tools' | 'no lookaheads' | 'one tool';

export interface WorkloadCall {
  readonly tool: string;
  readonly input: ToolInput;
}

const NOUNS = ['billing', 'orders', 'users', 'search', 'ledger', 'mailer', 'reports', 'gateway', 'invoices', 'auth'];
const VERBS = ['get', 'list', 'create', 'update', 'delete'];
const TOOLS = ['shell', ...VERBS.flatMap((verb) => NOUNS.map((noun) => `${verb}_${noun}`))];

const pick = <T>(choices: readonly T[], index: number): T => choices[index % choices.length] as T;

/** A resource that one rule protects. Calls name resources too, so that near misses are common. */
const resource = (index: number): string => `${pick(NOUNS, index * 7)}-${index.toString(36).padStart(3, '0')}`;

const ARG_PATTERNS: readonly ((name: string) => string)[] = [
  (name) => `kubectl\\s+delete\\s+.*${name}`,
  (name) => `(?=[\\s\\S]*helm\\ uninstall)(?=[\\s\\S]*${name})`,
  (name) => `^(?=[\\s\\S]*${name})(?![\\s\\S]*\\-\\-dry\\-run)`,
  (name) => `\\b(DROP|TRUNCATE) TABLE ${name}\\b`,
  (name) => `s3\\://${name}/(prod|backup)`,
  (name) => `rm\\s+-[rf]{1,2}\\s+/srv/${name}`,
  (name) => `deploy\\s+${name}(?!.*@sha256:)`,
];

export function makeRules(count: number, spread: Spread = 'many tools'): PatternRule[] {
  const patterns = ARG_PATTERNS.filter((pattern) => spread !== 'no lookaheads' || !pattern('').includes('(?'));
  return Array.from({ length: count }, (_, index) => {
    const tool = spread === 'one tool' ? 'shell' : pick(TOOLS, index);
    const shapes = [`^${tool}$`, `^${tool}$`, `^(${tool}|bash)$`, tool, `^(mcp__\\w+__)?${tool}$`];
    return {
      id: `rule-${index}`,
      effect: 'block',
      toolPattern: index % 41 === 40 ? '.*' : pick(shapes, index),
      argPattern: pick(patterns, index)(resource(index)),
      reason: `${resource(index)} is protected`,
    };
  });
}

const COMMANDS: readonly ((name: string, serial: number) => string)[] = [
  (name, serial) => `kubectl get pods -n ${name} --selector run=${serial} -o wide`,
  (name, serial) => `git commit -m "Fix ${name} after report ${serial}"`,
  (name, serial) => `cd services/${name} && npm test -- --seed ${serial}`,
  (name, serial) => `grep -rn "request ${serial}" /var/log/${name} | tail -20`,
  (name, serial) => `aws s3 ls s3://${name}/exports/${serial}/`,
];

/** No two calls are the same, even across batches that start at different `first`. One in 50 names a protected resource. */
export function makeCalls(count: number, spread: Spread = 'many tools', first = 0): WorkloadCall[] {
  return Array.from({ length: count }, (_, offset) => {
    const serial = first + offset;
    const name = resource(serial % 50 === 0 ? (serial / 50) % 1000 : 20_000 + (serial % 20_000));
    const tool = spread === 'one tool' || serial % 3 === 0 ? 'shell' : pick(TOOLS, serial * 13);
    const input =
      tool === 'shell'
        ? { command: pick(COMMANDS, serial * 3 + (serial >> 4))(name, serial) }
        : { id: `req_${serial}`, service: name, fields: ['status', 'owner'], limit: 50 };
    return { tool, input };
  });
}

/** Writes the rules as SOP files in a new temporary folder, which the caller removes. */
export function writeSops(rules: readonly PatternRule[]): string {
  const dir = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
  for (const { id, toolPattern, argPattern, reason } of rules) {
    writeFileSync(join(dir, `${id}.md`), `---\ntitle: BLOCK:${toolPattern} WHERE ${argPattern}:${reason}\n---\n`);
  }
  return dir;
}

/** The obvious matcher, to compare with: precompiled RegExps tried in turn. It says whether a call is blocked. */
export function regExpLoop(rules: readonly PatternRule[]): (call: WorkloadCall) => boolean {
  const compiled = rules.map((rule) => ({
    tool: new RegExp(rule.toolPattern),
    args: new RegExp(rule.argPattern ?? ''),
  }));
  return ({ tool, input }) => {
    const json = JSON.stringify(input);
    return compiled.some((rule) => rule.tool.test(tool) && rule.args.test(json));
  };
}
