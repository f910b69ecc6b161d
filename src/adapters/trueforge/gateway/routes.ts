import { UserError } from '../../../util/errors.js';
import type { TurnHandler } from './turn-handler.js';

export interface Route {
  /** Who answers. With none, the request is forwarded. */
  readonly handler?: keyof TurnHandler;
  /** The body is parsed, and what was parsed is forwarded. With none, a write's body streams through unread. */
  readonly body?: 'json' | 'optional json' | 'ignored';
  /** The fields that lead to the body's agent spec, whose tools are all made to pause. */
  readonly spec?: readonly string[];
  /** It may change a server's tools, whose annotations decide whether a user is asked. */
  readonly changesTools?: true;
  /** Doing it twice could run a tool twice, so no reply may invite a retry once it may have arrived. */
  readonly unrepeatable?: true;
}

export type RouteIds = Readonly<Record<string, string>>;

const PASS: Route = {};
const INLINE_SPEC = { body: 'json', spec: ['agent', 'spec'] } as const;
const MANIFEST = { body: 'json', spec: ['manifest'] } as const;
const MCP_SERVER = { handler: 'saveMcpServer', body: 'json', changesTools: true } as const;

const V1 = '/api/v1';
const SESSION = `${V1}/sessions/{sessionId}`;
const TURN = `${SESSION}/turns/{turnId}`;

/** Any other read passes, and any other write is refused: it might start or answer a turn. */
const ROUTES: Readonly<Record<string, Route>> = {
  [`POST ${SESSION}/turns`]: { handler: 'createTurn', body: 'json', unrepeatable: true },
  [`GET ${SESSION}/turns`]: { handler: 'listTurns' },
  [`GET ${TURN}`]: { handler: 'getTurn' },
  [`GET ${TURN}/subscribe`]: { handler: 'subscribe' },
  [`GET ${TURN}/events`]: { handler: 'listTurnEvents' },
  [`POST ${TURN}/events`]: { handler: 'createTurnEvents', body: 'json', unrepeatable: true },
  [`GET ${SESSION}/events`]: { handler: 'listSessionEvents' },
  [`POST ${SESSION}/cancel`]: { handler: 'cancel', body: 'optional json' },
  [`DELETE ${SESSION}`]: { handler: 'deleteSession', body: 'ignored' },

  // Each of these can send a call that waits to another server.
  [`PATCH ${SESSION}`]: { handler: 'updateSession', ...INLINE_SPEC },
  [`PUT ${V1}/agents/{agentId}`]: { handler: 'updateAgent', ...MANIFEST },
  [`POST ${V1}/settings/mcp-servers`]: MCP_SERVER,
  [`PUT ${V1}/settings/mcp-servers`]: MCP_SERVER,

  [`POST ${V1}/sessions`]: INLINE_SPEC,
  [`POST ${V1}/agents`]: MANIFEST,
  ['POST /api/internal/sessions/get-or-create-by-external-id']: INLINE_SPEC,

  [`DELETE ${V1}/agents/{agentId}`]: PASS,
  [`POST ${V1}/auth/logout`]: PASS,
  [`DELETE ${V1}/mcp-servers/*/authorize`]: PASS,
  [`POST ${V1}/settings/model-providers`]: PASS,
  [`PUT ${V1}/settings/model-providers`]: PASS,
  [`DELETE ${V1}/settings/model-providers/*`]: PASS,
  [`POST ${V1}/settings/skills`]: PASS,
  [`PUT ${V1}/settings/skills`]: PASS,
  [`PUT ${V1}/settings/sandbox-providers`]: PASS,
  // It only reads.
  ['POST /api/internal/list-permissions']: PASS,

  // A schedule runs a saved agent and carries no answers. Its pauses wait for the watcher.
  [`POST ${V1}/schedules`]: PASS,
  [`PUT ${V1}/schedules/*`]: PASS,
  [`DELETE ${V1}/schedules/*`]: PASS,
  [`POST ${V1}/schedules/runs`]: { unrepeatable: true },
};

export const EXTRA_WRITES = 'BRIDGE_GATEWAY_EXTRA_WRITES';

export const isRead = (method: string): boolean => method === 'GET' || method === 'HEAD' || method === 'OPTIONS';

interface Pattern {
  readonly method: string;
  readonly parts: readonly string[];
  readonly route: Route;
}

function patternOf(line: string, route: Route): Pattern {
  const [method = '', path = ''] = line.split(/\s+/);
  return { method, parts: path.slice(1).split('/'), route };
}

/** No id has a slash, and a proxy further on might decode one and so reach another route. */
const isId = (segment: string): boolean => /^[^/\\]+$/.test(segment);

function idsIn(segments: readonly string[], { parts }: Pattern): RouteIds | undefined {
  if (segments.length !== parts.length) return undefined;
  const ids: Record<string, string> = {};
  for (const [index, part] of parts.entries()) {
    const segment = segments[index]!;
    const isNamed = part.startsWith('{');
    if (isNamed || part === '*' ? !isId(segment) : part !== segment) return undefined;
    if (isNamed) ids[part.slice(1, -1)] = segment;
  }
  return ids;
}

/** Splits and checks the setting's text. */
export function parseExtraWrites(text = ''): string[] {
  const lines = text.split(/[,\n]/).flatMap((line) => line.trim() || []);
  const wrong = lines.findIndex((line) => !/^(?:POST|PUT|PATCH|DELETE)\s+(?:\/(?:\*|[\w.~:@-]+))+$/.test(line));
  if (wrong < 0) return lines;
  throw new UserError(
    `Entry ${wrong + 1} of ${EXTRA_WRITES} must be a method and a path, such as "PUT /api/v1/notes/*". ` +
      'The method is POST, PUT, PATCH or DELETE, a * stands for one whole segment, and commas separate entries.',
  );
}

export class RouteTable {
  readonly #patterns: readonly Pattern[];

  /** The extra writes come last, so that none can take a route away from the gateway. */
  constructor(extraWrites: readonly string[]) {
    this.#patterns = [
      ...Object.entries(ROUTES).map(([line, route]) => patternOf(line, route)),
      ...extraWrites.map((line) => patternOf(line, PASS)),
    ];
  }

  /** Nothing for a write that is not known. */
  match(method: string, segments: readonly string[]): { route: Route; ids: RouteIds } | undefined {
    for (const pattern of this.#patterns) {
      const ids = pattern.method === method && idsIn(segments, pattern);
      if (ids) return { route: pattern.route, ids };
    }
    return isRead(method) ? { route: PASS, ids: {} } : undefined;
  }
}
