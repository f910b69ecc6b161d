import type { RecordedCall } from '../../journal/events.js';
import { isObject } from '../../policy/call.js';
import { byToolName } from './tool-name.js';

/** Why a call may be worth making again: it `waits` for time to pass, or `checks` on something that moves by itself. */
export type Polling = 'waits' | 'checks';

const WAITING = /\b(?:sleep|wait|watch|poll)\b/;
const CHECKING_TOOL =
  /\b(?:status|check|health|progress|output|logs?|tests?|next|scroll|press|snapshot|screenshot)\b|\b(?:get|describe)\b.*\b(?:job|run|build|deployment|task|pipeline|operation|pod)s?$/;
const CHECKING_LINE =
  /\b(?:status|healthz?|readyz?|logs|tail|ps|pgrep|ping|pg_isready|kubectl (?:get|describe)|gh (?:run|pr checks))\b/;

const byName = byToolName((words) => ({ waits: WAITING.test(words), checks: CHECKING_TOOL.test(words) }));

export function pollingBy({ tool, input, actions }: RecordedCall): Polling | undefined {
  const { waits, checks } = byName(tool);
  const line = isObject(input) && typeof input.command === 'string' ? input.command : '';
  if (waits || WAITING.test(line)) return 'waits';
  return checks || actions.includes('run_tests') || CHECKING_LINE.test(line) ? 'checks' : undefined;
}
