import {
  callKey,
  type Charge,
  type Finished,
  type Observed,
  pairedCallOf,
  type Verdict,
} from '../../journal/events.js';
import type { Fold } from '../../journal/fold.js';
import { type Decimal, decimalOf, decimalText } from '../../policy/limits/decimal.js';
import type { CallPlace } from '../call.js';

/** The counts that a limit with no window keeps. Past it, the idlest sessions are forgotten, and new values refused. */
export const MAX_COUNTS = 100_000;
/** With no window, a call is told apart from the total, and so can be taken back, only for this long and this many. */
const REVOCABLE_MS = 86_400_000;
const MAX_REVOCABLE = 10_000;
const FEWEST_BETWEEN_SWEEPS = 64;

/** One call's part of a count. */
interface Use {
  readonly call: string;
  /** Tells apart calls that were given one id. */
  readonly serial: number;
  /** For a held call, the last moment at which it can be approved. */
  readonly at: number;
  readonly held?: true;
  readonly amount: string;
}

interface Count {
  total: string;
  lastAt: number;
  /** Oldest first. */
  readonly uses: Use[];
}

interface LimitBooks {
  windowMs: number | null;
  readonly bySession: boolean;
  size: number;
  readonly counts: Record<string, Count>;
}

interface CountedCall {
  readonly serial: number;
  charges: readonly Charge[];
  ran: boolean;
}

/** What `max_sum` and `max_calls` have counted across sessions and time, as plain JSON. It knows nothing of the rules. */
export interface LimitLedger {
  readonly limits: Record<string, LimitBooks>;
  /** The calls that still have a `Use`. */
  readonly calls: Record<string, CountedCall>;
  serial: number;
  sweepAtSerial: number;
}

type Paired = 'paired_with' | 'paired_call';

/** All that the ledger reads of an event. */
export type LedgerEvent =
  | (CallPlace &
      Pick<Verdict, 'event' | 'at' | 'decision' | 'charges' | Paired | 'expires_at' | 'settled_by' | 'repeat_of'>)
  | (CallPlace & Pick<Observed, 'event' | 'at' | 'finished_at' | 'charges' | Paired>)
  | (Omit<CallPlace, 'source'> & Pick<Finished, 'event' | 'ran'>);

export const emptyLedger = (): LimitLedger => ({ limits: {}, calls: {}, serial: 0, sweepAtSerial: 0 });

/** Another adapter knows the proxy's call by its trace, which is also its turn. */
const proxiedId = (traceId: string, callId: string): string => `${traceId}/${callId}`;

const idInSession = (call: Omit<CallPlace, 'source'>): string => `${call.session_id}/${callKey(call)}`;

export const ledgerId = (call: CallPlace): string =>
  call.source === 'proxy' ? proxiedId(call.turn_id, call.tool_call_id) : idInSession(call);

/** On TrueForge an id names one stored call. Other adapters judge a call once, and their ids come from outside. */
const mayJudgeTwice = ({ source }: Pick<CallPlace, 'source'>): boolean =>
  source === 'gateway' || source === 'watcher' || source === 'replay';

/** The ids under which the ledger may have a call already, when it gets its first verdict from an adapter. */
export const earlierIds = (call: CallPlace, paired: CallPlace | undefined): string[] => [
  ...(mayJudgeTwice(call) ? [ledgerId(call)] : []),
  ...(paired ? [ledgerId(paired)] : []),
];

const countOf = ({ limits }: LimitLedger, { limit, per }: Charge): Count | undefined => limits[limit]?.counts[per];

const changeTotal = (count: Count, by: Decimal): string => (count.total = decimalText(decimalOf(count.total) + by));

/** A use further ahead than this is from a recording that came out of order, and shares no window with `now`. */
const isInWindow = ({ at, held }: Use, now: number, windowMs = Infinity): boolean =>
  at > now - windowMs && (held === true || at < now + windowMs);

/** What the call with this id has in a charge's count, unless that has left the window. */
export function shareOf(ledger: LimitLedger, id: string, charge: Charge, now: number): Decimal | undefined {
  const call = ledger.calls[id];
  const use = call && countOf(ledger, charge)?.uses.findLast(({ serial }) => serial === call.serial);
  return use && isInWindow(use, now, charge.window_ms) ? decimalOf(use.amount) : undefined;
}

/** The sum of a charge's count over its window. */
export function usedOf(ledger: LimitLedger, charge: Charge, now: number): Decimal {
  const { total = '0', uses = [] } = countOf(ledger, charge) ?? {};
  const { window_ms: windowMs = Infinity } = charge;
  const firstInside = uses.findIndex(({ at }) => at > now - windowMs);
  const lastInside = uses.findLastIndex(({ at }) => at < now + windowMs);
  return [...uses.slice(0, firstInside < 0 ? undefined : firstInside), ...uses.slice(lastInside + 1)]
    .filter((use) => !isInWindow(use, now, windowMs))
    .reduce((sum, { amount }) => sum - decimalOf(amount), decimalOf(total));
}

/** Whether a charge would need a new count that there is no room for. */
export function lacksRoom(ledger: LimitLedger, charge: Charge): boolean {
  const books = ledger.limits[charge.limit];
  return books?.windowMs === null && !books.bySession && books.size >= MAX_COUNTS && !books.counts[charge.per];
}

function dropOldest(ledger: LimitLedger, limit: string, per: string, howMany: number): void {
  const books = ledger.limits[limit]!;
  const count = books.counts[per]!;
  for (const { call: id, serial, amount } of count.uses.splice(0, howMany)) {
    if (books.windowMs !== null) changeTotal(count, -decimalOf(amount));
    const call = ledger.calls[id];
    if (call?.serial !== serial) continue;
    call.charges = call.charges.filter((charge) => charge.limit !== limit || charge.per !== per);
    if (call.charges.length === 0) delete ledger.calls[id];
  }
}

function expire(ledger: LimitLedger, limit: string, per: string, now: number): void {
  const { windowMs, counts } = ledger.limits[limit]!;
  const { uses } = counts[per]!;
  const firstKept = uses.findIndex(({ at }) => at > now - (windowMs ?? REVOCABLE_MS));
  const surplus = windowMs === null ? uses.length - MAX_REVOCABLE : 0;
  dropOldest(ledger, limit, per, Math.max(firstKept < 0 ? uses.length : firstKept, surplus));
}

function dropCount(ledger: LimitLedger, limit: string, per: string): void {
  const books = ledger.limits[limit]!;
  dropOldest(ledger, limit, per, Infinity);
  delete books.counts[per];
  if (--books.size === 0) delete ledger.limits[limit];
}

/** It visits every count, so it waits for as many calls as there were counts left. */
function sweep(ledger: LimitLedger, now: number): void {
  for (const [limit, books] of Object.entries(ledger.limits)) {
    for (const [per, count] of Object.entries(books.counts)) {
      expire(ledger, limit, per, now);
      if (count.uses.length === 0 && count.total === '0') dropCount(ledger, limit, per);
    }
    if (books.windowMs !== null || !books.bySession || books.size <= MAX_COUNTS) continue;
    const latestFirst = Object.entries(books.counts).sort(([, a], [, b]) => b.lastAt - a.lastAt);
    for (const [per] of latestFirst.slice(MAX_COUNTS)) dropCount(ledger, limit, per);
  }
  const left = Object.values(ledger.limits).reduce((sum, { size }) => sum + size, 0);
  ledger.sweepAtSerial = ledger.serial + Math.max(left, FEWEST_BETWEEN_SWEEPS);
}

function add(ledger: LimitLedger, id: string, charges: readonly Charge[], now: number, heldUntil?: number): void {
  const serial = ++ledger.serial;
  ledger.calls[id] = { serial, charges, ran: false };
  const when = heldUntil === undefined ? { at: now } : ({ at: heldUntil, held: true } as const);
  for (const { limit, per, amount, window_ms: windowMs = null, by_session: bySession = false } of charges) {
    const books = (ledger.limits[limit] ??= { windowMs, bySession, size: 0, counts: {} });
    books.windowMs = windowMs;
    if (!books.counts[per]) books.size++;
    const count = (books.counts[per] ??= { total: '0', lastAt: now, uses: [] });
    count.lastAt = Math.max(count.lastAt, now);
    count.uses.splice(count.uses.findLastIndex(({ at }) => at <= when.at) + 1, 0, {
      call: id,
      serial,
      amount,
      ...when,
    });
    changeTotal(count, decimalOf(amount));
    expire(ledger, limit, per, now);
  }
  if (serial >= ledger.sweepAtSerial) sweep(ledger, now);
}

/** Takes a call out of every count, and gives what it had been charged. */
function remove(ledger: LimitLedger, id: string): readonly Charge[] {
  const call = ledger.calls[id];
  if (!call) return [];
  delete ledger.calls[id];
  for (const charge of call.charges) {
    const count = countOf(ledger, charge)!;
    count.uses.splice(
      count.uses.findLastIndex(({ serial }) => serial === call.serial),
      1,
    );
    changeTotal(count, -decimalOf(charge.amount));
    if (count.uses.length === 0 && count.total === '0') dropCount(ledger, charge.limit, charge.per);
  }
  return call.charges;
}

function finish(ledger: LimitLedger, id: string, ran: boolean | null): void {
  const call = ledger.calls[id];
  if (ran === false && !call?.ran) remove(ledger, id);
  else if (call) call.ran = true;
}

/** Folds one event in, in place. */
export function evolveLedger(ledger: LimitLedger, event: LedgerEvent): void {
  if (event.event === 'finished') {
    if (ledger.serial === 0) return;
    finish(ledger, idInSession(event), event.ran);
    return finish(ledger, proxiedId(event.turn_id, event.tool_call_id), event.ran);
  }
  if (ledger.serial === 0 && !event.charges) return;
  const id = ledgerId(event);
  const paired = pairedCallOf(event);
  const elsewhere = paired ? remove(ledger, ledgerId(paired)) : [];
  const { charges = [] } = event;

  if (event.event === 'observed') {
    // Nothing here could have stopped it, so it stays in the other adapter's counts too.
    const earlier = [...remove(ledger, id), ...elsewhere];
    const isNew = (charge: Charge): boolean =>
      !lacksRoom(ledger, charge) && !earlier.some(({ limit, per }) => limit === charge.limit && per === charge.per);
    const all = [...earlier, ...charges.filter(isNew)];
    // A clock that runs ahead must not make other calls expire.
    if (all.length > 0) add(ledger, id, all, Math.min(Date.parse(event.finished_at), Date.parse(event.at)));
    return finish(ledger, id, true);
  }

  const whileHeld = event.repeat_of ? remove(ledger, ledgerId({ ...event, ...event.repeat_of })) : [];
  const isSameCall = !ledger.calls[id]?.ran && (event.settled_by !== undefined || mayJudgeTwice(event));
  // A denial that has charges takes back an allow.
  if (event.decision === 'deny') return void ((isSameCall || event.charges) && finish(ledger, id, false));
  // A client let a held call go on, and the MCP gateway has taken over its charges.
  if (event.settled_by && mayJudgeTwice(event) && !ledger.calls[id]) return;
  const earlier = [...(isSameCall ? remove(ledger, id) : []), ...whileHeld, ...elsewhere];
  // Under one limit, the later verdict knows more of whose call it is. The MCP gateway sees only some of a session's calls.
  const replaces = (old: Charge, { limit, per }: Charge): boolean =>
    limit === old.limit && (event.source !== 'mcp' || per === old.per);
  const all = [...earlier.filter((old) => !charges.some((charge) => replaces(old, charge))), ...charges];
  const heldUntil = event.decision === 'hold' && event.expires_at ? Date.parse(event.expires_at) : undefined;
  if (all.length > 0) add(ledger, id, all, Date.parse(event.at), heldUntil);
}

export const limitsFold: Fold<LimitLedger> = {
  name: 'limits/1',
  events: ['verdict', 'observed', 'finished'],
  initial: emptyLedger,
  evolve: (ledger, { event }) => evolveLedger(ledger, event as LedgerEvent),
};
