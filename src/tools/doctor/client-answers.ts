import type { JournalEvent } from '../../journal/events.js';
import type { JournalReader } from '../../journal/journal.js';

/** A step with a question is a person's to answer, so only running a denied call counts against it. */
function isClientsAnswer(event: JournalEvent, since: Date): boolean {
  if (event.event === 'delivery') return event.detail?.includes('moved on') === true;
  if (event.event === 'alert') return /DUPLICATE_ANSWER|VERDICT_OVERRIDDEN/.test(event.type) && !event.held;
  if (event.event === 'verdict') return event.settled_by === 'person' && !event.approver && !event.beside_question;
  if (event.event !== 'observed' || !event.approved) return false;
  // A daemon that first reads an old session records its calls long after they ran.
  return !event.beside_question && new Date(event.finished_at) >= since;
}

/** Throws if the journal shows that TrueForge's clients have answered pauses that were the bridge's to answer. */
export async function checkClients(journal: JournalReader, since: Date): Promise<string> {
  const sessions = new Set<unknown>();
  let last = '';
  for await (const { event } of journal.read({ events: ['delivery', 'alert', 'verdict', 'observed'], since })) {
    if (!('session_id' in event) || !isClientsAnswer(event, since)) continue;
    sessions.add(event.session_id);
    last = `${event.session_id} at ${event.at}`;
  }
  if (!last) return `None has answered a pause itself since ${since.toISOString()}.`;
  throw new Error(
    `They have answered pauses themselves since ${since.toISOString()} (sessions: ${sessions.size}, the latest ${last}), so a call can run twice, unapproved or though denied. ` +
      `Send clients through the gateway of "serve", which takes no approval of a denied or held call. Without it, settle holds through the bridge ("holds approve" or the console) and turn the client's own approval loop off. Either way, keep clients away from TrueForge's address. Then check with --since.`,
  );
}
