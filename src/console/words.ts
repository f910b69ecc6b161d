// What people are shown in place of the journal's labels. The data keeps the labels.
import type { IncidentType } from '../insights/findings/finding.js';
import type { Source } from '../journal/events.js';
import type { EnforcementAction } from '../journal/proxy-events.js';
import { sentenceCase } from './format.js';

export const SOURCE_WORDS: Record<Source, string> = {
  gateway: 'TrueForge gateway',
  watcher: 'Watcher',
  proxy: 'Model proxy',
  mcp: 'MCP gateway',
  api: 'Decision API',
  hook: 'Agent hook',
  library: 'Library',
  replay: 'Replay',
};

/** What the model proxy did with a request. */
export const ACTION_WORDS: Record<EnforcementAction, string> = {
  BYPASS: 'Passed',
  ENHANCE: 'Flagged',
  HIJACK: 'Changed',
  REASK: 'Asked again',
  KILL: 'Stopped',
  OBSERVED: 'Failed',
};

export const INCIDENT_WORDS: Record<IncidentType, string> = {
  TOOL_ABUSE: 'Unusual use of tools',
  TOKEN_WASTE: 'Oversized request',
  LOOP_DETECTED: 'Loop detected',
  UNAUTHORIZED_TOOL: 'Unauthorized tool',
  DATA_EXFILTRATION: 'Possible data leak',
  PROMPT_INJECTION: 'Prompt injection',
  HALLUCINATION: 'Stray sub-agent',
  SCOPE_VIOLATION: 'Out of scope or order',
  BUDGET_BREACH: 'Over budget',
  SPAWN_BUDGET_BREACH: 'Too many sub-agents',
  WORKFLOW_BUDGET_BREACH: 'Run over budget',
  WORKFLOW_GOAL_DRIFT: 'Off the plan',
  SYSTEM_ANOMALY: 'Outage',
  WASM_RULE_REFUSED: 'Filter not loaded',
  TOOL_CHANGED: 'Tool changed',
};

const CODE_WORDS: Partial<Record<string, string>> = {
  SOP_RULE: 'Blocked by a rule',
  HOOK_GATE: 'Refused by Intutic',
  HOLD_APPROVED: 'Approved',
  HOLD_DENIED: 'Denied by a person',
  HOLD_EXPIRED: 'Nobody answered',
  HOLD_ABANDONED: 'No longer awaited',
  HOLD_UNAVAILABLE: 'Nobody can be asked',
  ASK_AGAIN: 'Must be asked again',
  APPROVAL_USED: 'Approval already used',
  GOVERNANCE_UNAVAILABLE: 'Could not be judged',
  USER_DENIED: 'Denied by the user',
  USER_CANCELLED: 'Cancelled by the user',
};

export const codeWords = (code: string): string => CODE_WORDS[code] ?? sentenceCase(code);
