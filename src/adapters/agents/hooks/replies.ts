import { BLOCKED_PREFIX } from '../../../policy/judgement.js';
import type { DecideReply } from '../protocol.js';
import type { CodingAgent } from './events.js';

export const HOOK_PATH = '/api/hook';

/** How long a hold is waited for by default. Gemini CLI ends a hook after a minute, and then runs the call. */
export const DEFAULT_WAIT_SECONDS = 40;

const permission = (permissionDecision: 'deny' | 'ask', permissionDecisionReason: string): object => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, permissionDecisionReason },
});

export const denial = (agent: CodingAgent, reason: string): object =>
  agent === 'gemini-cli' ? { decision: 'deny', reason } : permission('deny', reason);

/** Undefined for an allowed call, since saying "allow" would skip the agent's own permission prompt. */
export const replyTo = (agent: CodingAgent, { decision, message, code }: DecideReply): object | undefined =>
  decision === 'allow' ? undefined : denial(agent, message || BLOCKED_PREFIX + code);

/** Only for an event that `canAsk`. */
export const question = ({ rule_id, reason }: DecideReply): object =>
  permission('ask', `The rule ${rule_id} needs your approval for this call. ${reason}`);

export const failureText = (cause: string): string =>
  `${BLOCKED_PREFIX}This call could not be checked, so it did not run. ${cause}`;
