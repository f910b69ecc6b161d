import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plantedText } from '../../insights/wording.js';
import type { JournalEvent, Observed, Verdict } from '../../journal/events.js';
import type { EnforcementAction } from '../../journal/proxy-events.js';
import { quorumText } from '../../policy/quorum.js';
import { count } from '../format.js';
import { costOfTrace, traceNotes } from '../trace-words.js';
import { ACTION_WORDS } from '../words.js';
import { Arguments, Caller, callerText, CallFacts, CallLine, Reasons } from './call.js';
import { whoSaid } from './hold-story.js';
import { type Tone, verdictLabel } from './labels.js';
import { Text } from './text.js';
import { stringifyJson } from '../../util/json.js';

export const ACTION_TONES: Record<EnforcementAction, Tone> = {
  BYPASS: 'good',
  ENHANCE: 'info',
  HIJACK: 'wait',
  REASK: 'wait',
  KILL: 'bad',
  OBSERVED: 'plain',
};

/** Bookkeeping of a step that went as it should. */
export const isRoutine = (event: JournalEvent): boolean =>
  ['intent', 'usage', 'claim', 'release', 'client_turn', 'paused'].includes(event.event) ||
  (event.event === 'delivery' && event.outcome === 'accepted') ||
  (event.event === 'finished' && event.ran === true && event.ok && !event.injection);

export function labelOf(event: JournalEvent): { tone: Tone; text: string } {
  switch (event.event) {
    case 'verdict':
      return verdictLabel(event);
    case 'observed':
      return { tone: event.judged?.decision === 'deny' ? 'bad' : 'info', text: 'no pause' };
    case 'hold_approval':
    case 'hold_decision':
      return { tone: 'info', text: 'person' };
    case 'trace':
      return { tone: 'info', text: 'model' };
    case 'finished':
      return event.injection ? { tone: 'wait', text: 'result' } : { tone: 'plain', text: 'finished' };
    case 'suspect_prompt':
      return { tone: 'wait', text: 'prompt' };
    case 'alert':
    case 'halt':
      return { tone: 'bad', text: event.event };
    default:
      return { tone: 'plain', text: event.event.replaceAll('_', ' ') };
  }
}

const withReason = (text: string, reason?: string): string => (reason ? `${text}: ${reason}` : `${text}.`);

function sentenceOf(event: JournalEvent): string {
  switch (event.event) {
    case 'hold_decision':
      return withReason(`${whoSaid(event)} ${event.approved ? 'approved' : 'denied'} the held call`, event.reason);
    case 'hold_approval':
      return withReason(
        `${whoSaid(event)} approved, and it still needed ${quorumText(event.still_needed)}`,
        event.reason,
      );
    case 'halt':
    case 'unhalt':
      return withReason(`By ${whoSaid(event)}`, event.reason);
    case 'finished':
      if (event.injection) return plantedText(`The result of ${event.suspect_tool ?? 'a call'}`, event.injection);
      if (event.ran === null) return `${event.tool_call_id} was never reported.`;
      return `${event.tool_call_id} ${event.ran ? (event.ok ? 'ran' : 'failed') : 'did not run'}.`;
    case 'intent':
      return 'About to answer TrueForge.';
    case 'delivery':
      return withReason(`The answer was ${event.outcome}`, event.detail);
    case 'tool_pinned':
    case 'tool_changed':
    case 'tool_accepted':
      return `${event.server}/${event.tool}`;
    case 'alert':
    case 'filter_refused':
      return event.message;
    case 'outage':
      return withReason(`${event.dependency} ${event.over ? 'is back' : 'cannot be reached'}`, event.message);
    case 'trace':
      return `${event.requestedModel}, ${ACTION_WORDS[event.enforcementAction].toLowerCase()}: ${count(event.rawInputTokens)} tokens in, ${count(event.outputTokens)} out, cost ${costOfTrace(event)}. ${traceNotes(event).join(' ')}`;
    case 'usage':
      return `${count(event.tokens.input)} tokens in, ${count(event.tokens.output)} out.`;
    case 'thread':
      return `Thread ${event.thread_id} ${event.status}.`;
    case 'suspect_prompt':
      return plantedText('A message', event.injection);
    case 'claim':
      return 'The gateway took charge of the session.';
    case 'release':
      return 'The gateway let go of the session.';
    case 'client_turn':
      return 'A client started a turn through the gateway.';
    case 'paused':
      return 'The turn paused for its tool calls to be judged.';
    case 'confirmation':
      return `${event.user ?? 'The user'} confirmed ${event.tool_call_id}.`;
    case 'spec_write':
      return `The MCP servers of ${event.target} were about to change.`;
    case 'servers_changed':
      return "The agent's MCP servers changed while a call waited.";
    case 'tier_set':
      return `${event.by.name} set the tier to ${event.tier}.`;
    case 'erasure':
      return withReason(`${event.by.name} erased ${event.entries.length} entries`, event.reason);
    case 'archive':
      return `${event.by.name} archived entries ${event.after.seq + 1} to ${event.through.seq}.`;
    default:
      return stringifyJson(event);
  }
}

/** The arguments may be large, so they are drawn only once they are asked for. */
function Call({ of }: { of: Verdict | Observed }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="call" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-row>
        <CallLine of={of} />
      </summary>
      {isOpen && <Arguments of={of} />}
      {isOpen && of.event === 'verdict' && <CallFacts of={of} />}
    </details>
  );
}

/** Any journal entry, for people. A call names its caller, unless that is the `usualCaller`. */
export function EntryBody({ of, usualCaller }: { of: JournalEvent; usualCaller?: string }): VNode {
  if (of.event !== 'verdict' && of.event !== 'observed')
    return (
      <p>
        <Text of={sentenceOf(of)} />
      </p>
    );
  const judgement = of.event === 'verdict' ? of : of.judged;
  return (
    <>
      <Call of={of} />
      {callerText(of) !== usualCaller && (
        <p class="small">
          <Caller of={of} />
        </p>
      )}
      {judgement && <Reasons of={judgement} />}
    </>
  );
}
