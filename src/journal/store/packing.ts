// Format 2 stores an event's JSON with what nearly every event repeats replaced by control characters, which JSON
// never holds. Nothing is compressed: arguments and names stay as they are, so SQL and grep still find them.
// The lists below are part of the format. They can only grow, at their ends, in a new format.

/** What an entry's columns already hold. */
export interface Known {
  readonly at: number;
  readonly session_id: string;
}

const [AT, MINUTE, SESSION, TURN, DIGEST, RARE] = ['\x01', '\x02', '\x03', '\x04', '\x05', '\x06'];

/** How the routine events begin, before and after their time. A capital letter stands for all up to their `turn_id`. */
const OPENINGS = [
  ...['intent', 'delivery', 'finished', 'verdict'].map((kind) => [kind, '']),
  ...['watcher', 'gateway', 'proxy', 'mcp', 'api'].map((source) => ['verdict', `","source":"${source}`]),
].map(([kind, source]) => [`{"event":"${kind}","at":"`, `${source}","session_id":"`] as const);
const FIRST_OPENING = 0x41;
const BEFORE_TURN = '","turn_id":"';

/** Each takes one byte. */
const COMMON = [
  `,"tokens":{"input":`,
  `,"output":`,
  `"]}`,
  `"}`,
  `","session_id":"`,
  `","turn_id":"`,
  `","thread_id":"main`,
  `","tool_call_id":"`,
  `","source_event_id":"`,
  `","agent":"`,
  `","server":"`,
  `","tool":"`,
  `","input":{"`,
  `,"input_hash":"`,
  `","actions":[],"writes":false,"proposed_at":"`,
  `","harnessType":"trueforge-server`,
  `","source":"watcher`,
  `","decision":"allow","code":"ALLOWED`,
  `","policy_hash":"`,
  `","targets":["`,
  `"],"outcome":"accepted`,
  `","next_turn_id":"`,
  `","ran":true,"ok":true,"finished_at":"`,
  `","member":"`,
];

const STRING_KEYS = `at source thread_id proposed_at finished_at harnessType workspace user trace_id decision code rule_id
  reason hold_id expires_at settled_by paired_with gate_decision_id outcome claim_id owner servers_hash traceId key api
  requestedModel actualModelRouted enforcementAction policy_hash session_id public_key signature hash`;
const OTHER_KEYS = `agent actions writes masked keyed_hash warnings charges approver groups ran ok confirms finished frames
  metrics rawInputTokens outputTokens cacheReadInputTokens actualCostUsd status durationMs attempts erased`;
const KINDS = 'verdict observed trace reservation usage claim release client_turn paused checkpoint';
const words = (text: string): string[] => text.split(/\s+/);

/** Each takes two. */
const UNCOMMON = [
  ...words(STRING_KEYS).map((key) => `,"${key}":"`),
  ...words(OTHER_KEYS).map((key) => `,"${key}":`),
  ...words(KINDS).map((kind) => `{"event":"${kind}","at":"`),
  ...words('gateway proxy mcp api hook').map((source) => `","source":"${source}`),
  ...[`,"calls":{"allowed":`, `,"refused":`, `,"decision":"allow","code":"ALLOWED`],
];

/** A newline is left out, as it separates the parts of a record. */
const ONE_BYTE = Array.from({ length: 25 }, (_, n) => String.fromCharCode(7 + n)).filter((code) => code !== '\n');
const FIRST_RARE = 0x20;

const CODES = new Map([
  ...COMMON.map((phrase, n) => [phrase, ONE_BYTE[n]!] as const),
  ...UNCOMMON.map((phrase, n) => [phrase, RARE + String.fromCharCode(FIRST_RARE + n)] as const),
]);
const PHRASES: string[] = [];
COMMON.forEach((phrase, n) => (PHRASES[ONE_BYTE[n]!.charCodeAt(0)] = phrase));

const longestFirst = [...CODES.keys()].sort((a, b) => b.length - a.length);
const ANY_PHRASE = new RegExp(longestFirst.map((phrase) => phrase.replace(/[{}[\]]/g, '\\$&')).join('|'), 'g');
const HEX_DIGEST = /[ty]_hash":"[\da-f]{64}/g;
const TURN_ID = /"turn_id":"([^"\\]*)"/;

/** A SHA-256 takes this many characters in base64url, against 64 in hex. */
export const SHORT_DIGEST = 43;
export const shortDigest = (hex: string): string => Buffer.from(hex, 'hex').toString('base64url');
export const hexDigest = (short: string): string => Buffer.from(short, 'base64url').toString('hex');

let lastTime = { at: 0, iso: new Date(0).toISOString() };

/** Entries come in runs that share a time. Empty if the column has been damaged. */
function isoOf(at: number): string {
  if (at !== lastTime.at) lastTime = { at, iso: new Date(at).toJSON() ?? '' };
  return lastTime.iso;
}

const minuteOf = (iso: string): string => iso.slice(0, -'00.000Z'.length);

function withoutKnown(json: string, iso: string, sessionId: string): string {
  for (const [index, [before, after]] of OPENINGS.entries()) {
    if (!json.startsWith(before) || !json.startsWith(after, before.length + iso.length)) continue;
    const opening = before + iso + after + sessionId + BEFORE_TURN;
    if (json.startsWith(opening)) return String.fromCharCode(FIRST_OPENING + index) + json.slice(opening.length);
  }
  return json
    .replace(`"at":"${iso}"`, `"at":"${AT}"`)
    .replace(`"session_id":"${sessionId}"`, `"session_id":"${SESSION}"`);
}

export function pack(json: string, { at, session_id }: Known): string {
  const iso = isoOf(at);
  let text = withoutKnown(json, iso, session_id);
  const targets = json.indexOf('"targets":["');
  const turn = targets < 0 ? undefined : TURN_ID.exec(json.slice(0, targets))?.[1];
  if (turn) text = text.replace(`"targets":["${turn}`, `"targets":["${TURN}`);
  if (text.includes('_at":"')) text = text.replaceAll(`_at":"${minuteOf(iso)}`, `_at":"${MINUTE}`);
  return text
    .replace(HEX_DIGEST, (field) => field.slice(0, -64) + DIGEST + shortDigest(field.slice(-64)))
    .replace(ANY_PHRASE, (phrase) => CODES.get(phrase)!);
}

/** Gives back the very text that was packed. `start` is where that begins in `packed`. */
export function unpack(packed: string, { at, session_id }: Known, start = 0): string {
  const opening = OPENINGS[packed.charCodeAt(start) - FIRST_OPENING];
  let json = opening ? opening[0] + isoOf(at) + opening[1] + session_id + BEFORE_TURN : '';
  if (opening) start++;
  for (let index = start; index < packed.length; index++) {
    const code = packed.charCodeAt(index);
    if (code >= FIRST_RARE) continue;
    json += packed.slice(start, index);
    const mark = packed[index];
    if (mark === AT) json += isoOf(at);
    else if (mark === MINUTE) json += minuteOf(isoOf(at));
    else if (mark === SESSION) json += session_id;
    else if (mark === TURN) json += TURN_ID.exec(json)?.[1];
    else if (mark === DIGEST) json += hexDigest(packed.slice(index + 1, (index += SHORT_DIGEST) + 1));
    else if (mark === RARE) json += UNCOMMON[packed.charCodeAt(++index) - FIRST_RARE];
    else json += PHRASES[code] ?? mark;
    start = index + 1;
  }
  return json + packed.slice(start);
}

const ALL_PHRASES = [...longestFirst, ...OPENINGS.flat()].join('\n').toLowerCase();
const TIME_SHAPE = '0000-00-00t00:00:00.000z';

/**
 * Whether lower-case text with no JSON punctuation may be in an event though not in its packed form or its session's
 * id. Fewer than eight digits of a hash do not count, as they would match by chance.
 */
export const mayBePackedAway = (text: string): boolean =>
  ALL_PHRASES.includes(text) || TIME_SHAPE.includes(text.replace(/\d/g, '0')) || /^[\da-f]{8,}$/.test(text);
