// The ceiling for any bridge on our HTTP client: for each approval it reads the events, asks the hook gate and answers.
// It has no rules, checks, timeouts, journal or log.
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { ChangeFeed } from '../../src/adapters/trueforge/api/change-feed.js';
import { TrueForge } from '../../src/adapters/trueforge/api/client.js';

interface Stored {
  turn_id: string;
  event: {
    type: string;
    state?: { required_actions?: unknown[] };
    tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  };
}

const { TRUEFORGE_BASE_URL = '', INTUTIC_CONTROL_PLANE_URL, INTUTIC_API_KEY, INTUTIC_WORKSPACE_ID } = process.env;
const headers = { authorization: `Bearer ${INTUTIC_API_KEY}`, 'content-type': 'application/json' };
const send = async (url: string, json?: object): Promise<string> =>
  (await request(url, { method: json ? 'POST' : 'GET', headers, body: JSON.stringify(json) })).body.text();
const call = async <Reply>(url: string, json?: object): Promise<Reply> => JSON.parse(await send(url, json)) as Reply;

async function answerAll(sessionId: string): Promise<void> {
  const session = `${TRUEFORGE_BASE_URL}/api/v1/sessions/${sessionId}`;
  for (;;) {
    const { data } = await call<{ data: Stored[] }>(`${session}/events?limit=8`);
    if (!data[0]?.event.state?.required_actions?.length) return;
    const { id, function: called } = data.find(({ event }) => event.type === 'model.message')!.event.tool_calls![0]!;
    const { allowed } = await call<{ allowed: boolean }>(`${INTUTIC_CONTROL_PLANE_URL}/api/v1/hook-gate`, {
      toolName: called.name,
      toolInput: JSON.parse(called.arguments) as unknown,
      workspaceId: INTUTIC_WORKSPACE_ID,
      sessionId,
    });
    const approval = { status: allowed ? 'allow' : 'deny' };
    const input = [{ type: 'user.tool_approval', thread_id: 'main', tool_call_id: id, approval }];
    await send(`${session}/turns`, { previous_turn_id: data[0].turn_id, stream: true, input });
  }
}

const trueforge = new TrueForge({ baseUrl: TRUEFORGE_BASE_URL });
const feed = new ChangeFeed(trueforge);
await feed.poll(Date.now());
let pageToken: string | undefined;
do {
  const { items, next } = await trueforge.sessions(pageToken);
  await Promise.all(items.map(({ id }) => answerAll(id)));
  pageToken = next;
} while (pageToken !== undefined);

const busy = new Set<string>();
for (; ; await sleep(100)) {
  for (const { id } of await feed.poll(Date.now())) {
    if (busy.has(id)) continue;
    busy.add(id);
    void answerAll(id).then(() => busy.delete(id));
  }
}
