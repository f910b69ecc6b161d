import { ignoreRefusal } from '../../adapters/trueforge/api/http.js';
import type { JournalReader } from '../../journal/journal.js';
import type { Admin, Session, Turn } from './admin.js';

/** How many turns a message names. */
const MOST_NAMED = 5;

/** What the journal says of the turns that the bridge started in one session. */
interface OwnTurns {
  readonly ids: Set<string>;
  /** The pauses that it answered without learning which turn that started. */
  readonly unacknowledged: Set<string>;
  /** By claim, the times in which a gateway had the session and recorded no client's turn. */
  readonly silentClaims: Map<string, { readonly from: number; until: number }>;
}

interface DirectTurn {
  readonly sessionId: string;
  readonly turn: Turn;
  /** A gateway may have started it, and been killed before it could record that. */
  readonly isInDoubt: boolean;
}

async function ownTurns(journal: JournalReader, sessionId: string): Promise<OwnTurns> {
  const own: OwnTurns = { ids: new Set(), unacknowledged: new Set(), silentClaims: new Map() };
  const events = ['claim', 'release', 'client_turn', 'intent', 'delivery'] as const;
  let claimId = '';
  for await (const { event } of journal.read({ sessionId, events })) {
    if (event.event === 'claim' || (event.event === 'release' && event.claim_id === claimId)) {
      const last = own.silentClaims.get(claimId);
      if (last) last.until = Date.parse(event.at);
      claimId = event.event === 'claim' ? event.claim_id : '';
      if (claimId) own.silentClaims.set(claimId, { from: Date.parse(event.at), until: Infinity });
    } else if (event.event === 'client_turn') {
      own.ids.add(event.turn_id);
      own.silentClaims.delete(claimId);
    } else if (event.event === 'intent') {
      for (const target of event.targets) own.unacknowledged.add(target);
    } else if (event.event === 'delivery' && (event.next_turn_id || event.outcome !== 'accepted')) {
      if (event.next_turn_id) own.ids.add(event.next_turn_id);
      for (const target of event.targets) own.unacknowledged.delete(target);
    }
  }
  return own;
}

async function directTurnsOf(
  session: Session,
  admin: Admin,
  journal: JournalReader,
  since: Date,
): Promise<DirectTurn[]> {
  // The turns are read first, so that the journal is no older than they are.
  const turns = (await admin.turns(session.id).catch(ignoreRefusal(404))) ?? [];
  const { ids, unacknowledged, silentClaims } = await ownTurns(journal, session.id);
  // A schedule starts only the first turn of its session.
  return turns.slice(session.source?.type === 'schedule' ? 1 : 0).flatMap((turn) => {
    const at = admin.trueforge.localTime(Date.parse(turn.created_at));
    if (ids.has(turn.id)) return [];
    const isAnswer = turn.input?.some(({ type }) => type !== 'user.message');
    // An answer accounts for one turn at most.
    if (isAnswer && unacknowledged.delete(turn.previous_turn_id ?? '')) return [];
    const isInDoubt = [...silentClaims.values()].some(({ from, until }) => from <= at && at <= until);
    return at < since.getTime() ? [] : { sessionId: session.id, turn, isInDoubt };
  });
}

function named(turns: readonly DirectTurn[]): string {
  const newest = turns.toSorted((a, b) => Date.parse(b.turn.created_at) - Date.parse(a.turn.created_at));
  const names = newest
    .slice(0, MOST_NAMED)
    .map(({ sessionId, turn }) => `turn ${turn.id} of session ${sessionId} at ${turn.created_at}`);
  return names.join(', ') + (turns.length > MOST_NAMED ? `, and ${turns.length - MOST_NAMED} more` : '');
}

/** Throws if one of these sessions has a turn that neither a gateway, the watcher nor a schedule started. */
export async function checkDirectTurns(
  sessions: readonly Session[],
  admin: Admin,
  journal: JournalReader,
  since: Date,
): Promise<string> {
  const recent = sessions.filter(({ updated_at }) => new Date(updated_at) >= since);
  const found: DirectTurn[] = [];
  for (const session of recent) found.push(...(await directTurnsOf(session, admin, journal, since)));

  const [direct, inDoubt] = [found.filter((each) => !each.isInDoubt), found.filter((each) => each.isInDoubt)];
  const period = `since ${since.toISOString()} (sessions read: ${recent.length})`;
  const doubt =
    inDoubt.length === 0
      ? ''
      : ` The journal cannot say who started ${named(inDoubt)}. A gateway had the session then, and may have stopped before it could record the turn.`;
  if (direct.length === 0) return `No turn is known to have gone round it ${period}.${doubt}`;
  throw new Error(
    `Turns have reached TrueForge some other way ${period}: ${named(direct)}. ` +
      `Their clients can approve any call. Send them to the gateway, and close TrueForge's own address to them.${doubt}`,
  );
}
