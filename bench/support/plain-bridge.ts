// The baseline: the obvious bridge for new-turn servers. It lists sessions once, gives each a loop that follows its
// newest turn and sleeps 2 s, and keeps no journal.
import { setTimeout as sleep } from 'node:timers/promises';

interface Request {
  thread_id: string;
  tool_calls: { id: string; source_event_id: string }[];
}
interface Event {
  id: string;
  type: string;
  state?: { required_actions?: Request[] };
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}
interface Page<Item> {
  data: Item[];
  pagination: { next_page_token?: string };
}

const { TRUEFORGE_BASE_URL, INTUTIC_CONTROL_PLANE_URL, INTUTIC_API_KEY, INTUTIC_WORKSPACE_ID } = process.env;
const SESSIONS = `${TRUEFORGE_BASE_URL}/api/v1/sessions`;

async function call<Reply>(url: string, body?: object): Promise<Reply> {
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${INTUTIC_API_KEY}` };
  const reply = await fetch(url, body && { method: 'POST', headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${reply.status} from ${url}`);
  return (await reply.json()) as Reply;
}

/** The server closes the stream after turn.done, so that is its last frame. */
async function endOf(turn: string): Promise<Event> {
  const frames = (await (await fetch(`${turn}/subscribe`)).text()).split('\n');
  return JSON.parse(frames.findLast((line) => line.startsWith('data: '))!.slice(6)) as Event;
}

async function answersTo(requests: Request[], turn: string, sessionId: string): Promise<object[]> {
  const { data: events } = await call<Page<Event>>(`${turn}/events`);
  const answers = requests.flatMap(({ thread_id, tool_calls }) =>
    tool_calls.map(async ({ id, source_event_id }) => {
      const message = events.find((event) => event.id === source_event_id)!;
      const { name, arguments: input } = message.tool_calls!.find((each) => each.id === id)!.function;
      const { allowed, reason } = await call<{ allowed: boolean; reason?: string }>(
        `${INTUTIC_CONTROL_PLANE_URL}/api/v1/hook-gate`,
        { toolName: name, toolInput: JSON.parse(input) as unknown, workspaceId: INTUTIC_WORKSPACE_ID, sessionId },
      );
      const approval = allowed ? { status: 'allow' } : { status: 'deny', reason };
      return { type: 'user.tool_approval', thread_id, tool_call_id: id, approval };
    }),
  );
  return Promise.all(answers);
}

async function followNewestTurn(sessionId: string): Promise<void> {
  const session = `${SESSIONS}/${sessionId}`;
  const [newest] = (await call<Page<{ turn_id: string; event: Event }>>(`${session}/events?limit=1`)).data;
  if (!newest) return;
  let turnId = newest.turn_id;
  let end = newest.event.type === 'turn.done' ? newest.event : await endOf(`${session}/turns/${turnId}`);
  while (end.state?.required_actions?.length) {
    const input = await answersTo(end.state.required_actions, `${session}/turns/${turnId}`, sessionId);
    const body = { previous_turn_id: turnId, stream: false, input };
    turnId = (await call<{ data: { id: string } }>(`${session}/turns`, body)).data.id;
    end = await endOf(`${session}/turns/${turnId}`);
  }
}

async function watch(sessionId: string): Promise<never> {
  for (;;) {
    await followNewestTurn(sessionId).catch(console.error);
    await sleep(2000);
  }
}

const sessionIds: string[] = [];
for (let query: string | undefined = ''; query !== undefined;) {
  const { data, pagination }: Page<{ id: string }> = await call(`${SESSIONS}${query}`);
  sessionIds.push(...data.map(({ id }) => id));
  query = pagination.next_page_token && `?page_token=${pagination.next_page_token}`;
}
sessionIds.forEach((id) => void watch(id));
