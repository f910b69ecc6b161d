import { defer, type Observable, repeat, retry } from 'rxjs';
import type { Reply, ScriptedUpstream } from '../../../fixtures/upstreams/index.js';
import { failureOf, type Sandbox } from './processes.js';

const NEW_REQUEST_MS = 1200;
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

/** Resolves with a key for each client, in their order. */
export async function makeKeys(sandbox: Sandbox): Promise<string[]> {
  const keys: string[] = [];
  for (const { member } of CLIENTS) {
    const creating = sandbox.start(['keys', 'create', member, '--daily', '25']);
    for await (const key of creating.lines) keys.push(key);
    if ((await creating.ended).code !== 0) await failureOf(creating);
  }
  return keys;
}

/** Sends one request after another through the proxy. If the proxy dies, its own end is what gets reported. */
export function modelTraffic(proxy: string, keys: readonly string[], upstream: ScriptedUpstream): Observable<unknown> {
  let requests = 0;
  return defer(async () => {
    const n = requests++;
    const { member, path, body } = CLIENTS[n % CLIENTS.length]!;
    upstream.play(repliesTo(n));
    const reply = await fetch(proxy + path, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${keys[n % keys.length]}`,
        'content-type': 'application/json',
        'x-session-id': `${member.replace('-bot', '')}-${1 + Math.floor(n / REQUESTS_A_SESSION)}`,
      },
      body: JSON.stringify(body),
    });
    return reply.text();
  }).pipe(retry({ delay: NEW_REQUEST_MS }), repeat({ delay: NEW_REQUEST_MS }));
}
