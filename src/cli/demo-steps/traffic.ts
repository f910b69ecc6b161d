import { defer, merge, type Observable, repeat, retry, switchMap } from 'rxjs';
import type { Reply } from '../../../fixtures/upstreams/index.js';
import { apiClient, hookClient, mcpClient, modelClient } from './clients.js';
import type { Stage } from './stage.js';

const NEW_REQUEST_MS = 1200;
const NEW_CALL_MS = 4000;
const REQUESTS_A_SESSION = 12;

const messages = (content: string): object[] => [{ role: 'user', content }];

/** Each has a virtual key of its own, and speaks another provider's API. */
const CLIENTS = [
  {
    member: 'support-bot',
    path: '/v1/chat/completions',
    body: { model: 'gpt-4o', messages: messages('Where is my order?') },
  },
  {
    member: 'release-bot',
    path: '/v1/messages',
    body: { model: 'claude-sonnet-4-5', max_tokens: 1024, messages: messages('Ship the fix.') },
  },
  {
    member: 'research-bot',
    path: '/v1beta/models/gemini-2.5-flash:generateContent',
    body: { contents: [{ role: 'user', parts: [{ text: 'Sum up this week.' }] }] },
  },
];

/** Mostly plain answers. Now and then a prompt is far too long, or the model tries a call that a rule refuses. */
function repliesTo(n: number): Reply[] {
  const usage = { input: n % 150 === 27 ? 64_000 : 3000 + ((n * 733) % 2500), output: 80 + ((n * 131) % 600) };
  const calling = (command: string): Reply => ({ calls: [{ name: 'shell', input: { command } }], usage });
  if (n % 15 === 4) return [calling('git push --force origin main'), calling(`git commit -am "Fix release ${n}"`)];
  return [n % 3 === 1 ? calling(`git log --oneline -${n % 20}`) : { text: 'Here is what I found.', usage }];
}

/** Connects a client, and has it act again and again. If the service dies, its own end is what gets reported. */
function keepBusy<Client>(
  connect: () => Promise<Client>,
  delay: number,
  act: (client: Client, n: number) => Promise<unknown>,
): Observable<unknown> {
  let n = 0;
  return defer(connect).pipe(
    switchMap((client) => defer(() => act(client, n++)).pipe(retry({ delay }), repeat({ delay }))),
  );
}

const modelTraffic = (stage: Stage): Observable<unknown> =>
  keepBusy(
    () => Promise.all(CLIENTS.map(({ member }) => modelClient(stage, member))),
    NEW_REQUEST_MS,
    (clients, n) => {
      const { member, path, body } = CLIENTS[n % CLIENTS.length]!;
      const session = `${member.replace('-bot', '')}-${1 + Math.floor(n / REQUESTS_A_SESSION)}`;
      stage.provider.play(repliesTo(n));
      return clients[n % clients.length]!(path, body, session);
    },
  );

/** Keeps the model proxy, the MCP gateway, the hook and the decision API busy. Now and then a rule refuses a call. */
export const clientTraffic = (stage: Stage): Observable<unknown> =>
  merge(
    modelTraffic(stage),
    keepBusy(
      () => mcpClient(stage),
      NEW_CALL_MS,
      (run, n) => {
        stage.mcpServer.received.length = 0;
        return run(n % 8 === 1 ? `rm -r -f backups/week-${n}` : `ls backups/week-${n}`);
      },
    ),
    keepBusy(
      () => hookClient(stage),
      NEW_CALL_MS,
      (run, n) => run(n % 8 === 2 ? `git push origin fix-${n}` : `git diff main fix-${n}`),
    ),
    keepBusy(
      () => apiClient(stage),
      NEW_CALL_MS,
      (refund, n) => refund({ order: `B-${7200 + n}`, amount: 9 + ((n * 53) % 240) }),
    ),
  );
