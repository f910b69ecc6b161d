import { oneOf } from '../suggest.js';
import { allowHosts, readHost } from './allow-hosts.js';
import type { Check, Tuning } from './check.js';
import { allowCommands, denyCommand, readCommand } from './command-rules.js';
import { denyPaths, readPathPattern } from './deny-paths.js';
import { forbidWith } from './forbid-with.js';
import { hookRule } from './hook-rule.js';
import { maxCalls, maxSum } from './limit-rules.js';
import { reviewLoss } from './loss-rules.js';
import { closedLanes, readLane, reviewBefore } from './review-rules.js';
import { readPrefix, scopePaths } from './scope-paths.js';
import { forbidAfter, planSteps, requiresBefore } from './sequence-rules.js';
import { denySql, readSqlKind, sqlGuard } from './sql-rules.js';
import { titleRule } from './title-rule.js';
import { readToken, readTool } from './tokens.js';
import { allowHarnesses, allowTools, denyTool } from './tool-rules.js';

/** How a key's values become rules. Each function throws, with a message for the author, on a value that it cannot read. */
export type Kind =
  /** Each line, or each item of a list, is a rule. */
  | { readonly each: 'line' | 'item'; rule(text: string, tuning: Tuning): Check }
  /** All the items in a file make one rule. */
  | { readonly each: 'file'; item(text: string): string; rule(items: readonly string[], tuning: Tuning): Check };

/** Every key that makes rules. */
export const KINDS: ReadonlyMap<string, Kind> = new Map<string, Kind>([
  ['title', { each: 'line', rule: titleRule }],
  ['hook_rule', { each: 'line', rule: hookRule }],
  ['forbid_with', { each: 'line', rule: forbidWith }],
  ['deny_tools', { each: 'item', rule: denyTool }],
  ['deny_commands', { each: 'item', rule: denyCommand }],
  ['review_before', { each: 'item', rule: reviewBefore }],
  ['review_losses', { each: 'item', rule: reviewLoss }],
  ['requires_before', { each: 'item', rule: requiresBefore }],
  ['forbid_after', { each: 'item', rule: forbidAfter }],
  ['max_calls', { each: 'item', rule: maxCalls }],
  ['max_sum', { each: 'item', rule: maxSum }],
  ['allow_tools', { each: 'file', item: readTool, rule: allowTools }],
  ['allow_commands', { each: 'file', item: readCommand, rule: allowCommands }],
  ['allow_harnesses', { each: 'file', item: readTool, rule: allowHarnesses }],
  ['scope_paths', { each: 'file', item: readPrefix, rule: scopePaths }],
  ['deny_paths', { each: 'file', item: readPathPattern, rule: denyPaths }],
  ['allow_hosts', { each: 'file', item: readHost, rule: allowHosts }],
  ['deny_sql', { each: 'file', item: readSqlKind, rule: denySql }],
  ['sql_guard', { each: 'file', item: (text) => oneOf(text, ['refuse', 'warn']), rule: sqlGuard }],
  ['plan_steps', { each: 'file', item: readToken, rule: planSteps }],
  ['closed_lanes', { each: 'file', item: readLane, rule: closedLanes }],
]);
