// What became of a request to the model proxy, in sentences.
import { plantedText, shortfallText } from '../insights/wording.js';
import type { Advisory, Trace } from '../journal/proxy-events.js';
import { counted, fineUsd } from './format.js';
import { codeWords } from './words.js';

const CAUSES: Partial<Record<string, string>> = {
  HALTED: 'A halt was in force.',
  GOVERNANCE_UNAVAILABLE: 'The bridge could not judge it.',
  dlp_policy_violation: 'It held a secret that may not be sent.',
  no_provider_key: 'The proxy has no key for this provider.',
  policy_denied: 'A filter refused it.',
  model_not_allowed: 'Its model has no known price, and a budget applies.',
  invalid_request_error: 'The request was not well formed.',
  request_too_large: 'The request was too large.',
  unsupported_route: 'It asked for something that the proxy cannot govern.',
  not_found_error: "It named a file that is not its member's.",
  client_closed: 'The client left before the answer.',
  upstream_failed: 'The connection to the provider failed.',
  upstream_stalled: 'The provider stopped answering.',
  upstream_unreadable: "The provider's answer could not be read.",
};

/** Nothing where the request's calls were stopped, as their verdicts say why. */
function causeOf(trace: Trace): string | undefined {
  const { code, status, calls } = trace;
  if (code === undefined) return undefined;
  if (code === 'BUDGET_EXCEEDED') return shortfallText(trace);
  if (code === 'upstream_error') return `The provider answered with an error (${status}).`;
  return CAUSES[code] ?? (calls.refused > 0 ? undefined : `${codeWords(code)}.`);
}

function callsNote({ enforcementAction, attempts, calls: { refused } }: Trace): string | undefined {
  if (refused === 0) return undefined;
  const tries = attempts > 1 ? ` in ${attempts} tries` : '';
  const then = enforcementAction === 'REASK' ? ' The model was asked again, and its last answer passed.' : '';
  return `${counted(refused, 'tool call')} ${refused === 1 ? 'was' : 'were'} kept from the agent${tries}.${then}`;
}

function findingNotes({ findings = [], code }: Trace): (string | false)[] {
  const names = (kind: Advisory['kind'], where?: Advisory['where']): string[] =>
    findings.filter((each) => each.kind === kind && (!where || each.where === where)).map(({ name }) => name);
  const [secrets, inPrompt, inResult] = [
    names('secret'),
    names('injection', 'prompt'),
    names('injection', 'tool_result'),
  ];
  const kinds = secrets.map((name) => name.replace(/[-_]/g, ' ')).join(', ');
  return [
    secrets.length > 0 &&
      `${code === 'dlp_policy_violation' ? 'Secrets found' : 'Secrets masked, so that no model saw them'}: ${kinds}.`,
    inPrompt.length > 0 && plantedText('The prompt', inPrompt),
    inResult.length > 0 && plantedText("A tool's result", inResult),
    ...names('filter').map((name) => `The filter ${name} objected.`),
    ...names('warning').map((name) => `The rule ${name} warned of a call.`),
    ...names('shadow').map((name) => `The rule ${name}, which is not enforced yet, matched a call.`),
  ];
}

const MENDED = 'The proxy adjusted the conversation, as by putting back a refused call or renaming a reused call id.';

/** None for a request that passed untouched. */
export function traceNotes(trace: Trace): string[] {
  const notes = [causeOf(trace), callsNote(trace), ...findingNotes(trace)].filter((note) => typeof note === 'string');
  const isExplained = trace.findings?.some(({ kind }) => kind === 'secret' || kind === 'filter');
  return trace.enforcementAction === 'HIJACK' && !isExplained ? [...notes, MENDED] : notes;
}

/** What budgets and every sum count for it. */
export const costOfTrace = ({ actualCostUsd, estimatedCostUsd }: Trace): string =>
  actualCostUsd === null && estimatedCostUsd !== undefined ? `≈ ${fineUsd(estimatedCostUsd)}` : fineUsd(actualCostUsd);
