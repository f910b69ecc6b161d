import colors from 'picocolors';
import { type Finished, type JournalEvent, type RecordedCall, sessionOf, type Verdict } from '../journal/events.js';
import { printable } from './output.js';

const INPUT_WIDTH = 200;
const DECISION_COLORS = { allow: colors.green, deny: colors.red, hold: colors.yellow };

function callText({ server, tool, input }: RecordedCall): string {
  const text = JSON.stringify(input) ?? '';
  const cut = text.length - INPUT_WIDTH;
  const shown = cut > 0 ? `${text.slice(0, INPUT_WIDTH)}… (${cut} more characters)` : text;
  return `${server === null ? tool : `${server}/${tool}`} ${shown}`;
}

const line = (event: JournalEvent, label: string, parts: (string | false | undefined)[]): string =>
  `${colors.dim(printable(event.at))}  ${label}  ${printable([sessionOf(event), ...parts].filter(Boolean).join('  '))}`;

/** One line for people: when, what was decided, in which session, about which call, and why. */
export function verdictLine(verdict: Verdict): string {
  const { decision, code, rule_id, reason, settled_by, warnings = [], shadow = [] } = verdict;
  return line(verdict, DECISION_COLORS[decision](decision.toUpperCase().padEnd(5)), [
    callText(verdict),
    reason !== undefined && `[${rule_id ?? code}] ${reason}`,
    settled_by && `(hold settled by ${settled_by})`,
    ...warnings.map((warning) => `warning: [${warning.rule_id}] ${warning.reason}`),
    ...shadow.map((rule) => `shadow ${rule.effect}: [${rule.rule_id}] ${rule.reason}`),
  ]);
}

function endingOf({ ran, ok }: Finished): string {
  if (ran === null) return 'never reported';
  return ran ? (ok ? 'ran' : 'failed') : 'did not run';
}

/** Any journal event, in the same layout. */
export function eventLine(event: JournalEvent): string {
  switch (event.event) {
    case 'verdict':
      return verdictLine(event);
    case 'observed':
      return line(event, event.event, [callText(event), !event.ok && 'failed']);
    case 'finished':
      return line(event, event.event, [event.tool_call_id, endingOf(event)]);
    case 'intent':
      return line(event, event.event, [`answering ${event.targets.join(', ')}`]);
    case 'delivery':
      return line(event, event.event, [`answer to ${event.targets.join(', ')} ${event.outcome}`, event.detail]);
    case 'alert':
      return line(event, event.event, [`[${event.type}] ${event.message}`]);
    default: {
      const { at, event: kind, session_id, ...rest } = { session_id: undefined, ...event };
      return line(event, kind, [JSON.stringify(rest)]);
    }
  }
}
