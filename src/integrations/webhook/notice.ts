import type { Incident } from '../../insights/findings/incident.js';
import type { Verdict } from '../../journal/events.js';
import { quorumText } from '../../policy/quorum.js';
import { toolLabel } from '../../util/printable.js';
import { stringifyJson } from '../../util/json.js';

/** A call with longer arguments is announced without them in `data`, as receivers limit a body's size. */
const MAX_INPUT_LENGTH = 16_000;

/** Something that people are told of. */
export interface Notice {
  /** The same each time that it is sent. */
  readonly id: string;
  readonly type: 'hold.created' | 'incident.created';
  readonly timestamp: string;
  /** The bridge's own words alone. */
  readonly headline: string;
  /** These may quote a model. */
  readonly details: readonly string[];
  readonly data: object;
  /** To the console. It holds nothing from a model. */
  readonly link?: string | undefined;
}

const labelled = (facts: Record<string, string | null | undefined>): string[] =>
  Object.entries(facts).flatMap(([label, fact]) => (fact ? [`${label}: ${fact}`] : []));

/** `isOpen` is false for a hold that ended before it could be announced. */
export function holdNotice(verdict: Verdict, isOpen: boolean, consoleUrl?: string): Notice {
  const { hold_id = '', input, rule_id, code, reason = '' } = verdict;
  const inputText = stringifyJson(input) ?? '';
  const link = consoleUrl && `${consoleUrl}/#/holds/${hold_id}`;
  return {
    id: `msg_${hold_id}`,
    link,
    type: 'hold.created',
    timestamp: verdict.at,
    headline: isOpen
      ? `A tool call waits for approval: trueforge-bridge holds approve ${hold_id}, or holds deny ${hold_id}`
      : `A tool call was held, and no longer waits: ${hold_id}`,
    details: labelled({
      Tool: toolLabel(verdict),
      Arguments: inputText,
      Why: `[${rule_id ?? code}] ${reason}`,
      'Requested by': verdict.user ?? verdict.member,
      'Needs the approval of': isOpen && verdict.quorums ? quorumText(verdict.quorums) : undefined,
      Agent: verdict.agent,
      Session: verdict.session_id,
      'Denied unless approved by': isOpen ? verdict.expires_at : undefined,
    }),
    data: {
      ...verdict,
      open: isOpen,
      url: link,
      ...(inputText.length > MAX_INPUT_LENGTH && { input: undefined, input_omitted: true }),
    },
  };
}

export function incidentNotice(incident: Incident): Notice {
  const { incident_id, severity, anomaly_type, description, agent, member, session_id } = incident;
  return {
    id: `msg_${incident_id}`,
    type: 'incident.created',
    timestamp: incident.created_at,
    headline: `${severity} incident, ${anomaly_type}: ${incident_id}`,
    details: labelled({ What: description, Agent: agent, Member: member, Session: session_id }),
    data: incident,
  };
}
