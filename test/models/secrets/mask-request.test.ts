import { expect, it } from '@jest/globals';
import { maskRequest } from '../../../src/adapters/models/secrets/mask-request.js';
import { Masking } from '../../../src/core/secrets/masking.js';
import { runAtOnce } from '../../../src/util/slices.js';
import { GITHUB_TOKEN } from '../clients.js';
import { ANA, newVault, PRIVATE_KEY, shown } from './support.js';

function masked(request) {
  const copy = structuredClone(request);
  const masking = new Masking(newVault(), ANA);
  runAtOnce(maskRequest(copy, masking));
  return { kinds: [...masking.kinds], request: JSON.parse(shown(JSON.stringify(copy))) };
}

const GENERATED = ['wJ4lrXUtn7EMI', 'K7MDENG', 'bPx9fiCYzKEY'].join('/');
const JWT = ['eyJhbGciOiJIUzI1NiJ9', 'eyJzdWIiOiIxMjM0In0', 'c2lnbmF0dXJl'].join('.');

it.each([
  ['token', `use ${GITHUB_TOKEN}.`, 'use #.'],
  ['token', `token=${JWT} x`, 'token=# x'],
  ['token', `bk_${'0f'.repeat(32)}`, '#'],
  ['anthropic_key', `API_KEY=sk-${'ant'}-api03-${'a1'.repeat(20)}`, 'API_KEY=#'],
  ['token', 'key = "sk-ant-test-key-0123456789"', 'key = "#"'],
  ['url_password', 'postgres://app:hunter2@db/app', 'postgres://app:#@db/app'],
  ['named_secret', `aws_secret_access_key = ${GENERATED}`, 'aws_secret_access_key = #'],
  ['named_secret', `{"apiKey": "${'9f'.repeat(16)}"}`, '{"apiKey": "#"}'],
  ['bearer_token', 'Authorization: Bearer abc123def456ghi', 'Authorization: Bearer #'],
  [
    'token',
    `https://api.telegram.org/bot1234567890:AA${'b3'.repeat(16)}c/getMe`,
    'https://api.telegram.org/bot1234567890:#/getMe',
  ],
  ['token', `https://${GITHUB_TOKEN}:$PASSWORD@github.com`, 'https://#:$PASSWORD@github.com'],
  ['url_password', 'postgres://postgres:postgres@localhost/postgres', 'postgres://postgres:#@localhost/postgres'],
  ['url_password', String.raw`redis://:caf\u00e9\\42@cache`, String.raw`redis://:#\u00e9\\#@cache`],
  ['card', 'pay with 4111 1111 1111 1111', 'pay with #'],
])('masks a %s in %s', (kind, text, expected) => {
  expect(masked({ a: [{ text }] })).toEqual({ kinds: [kind], request: { a: [{ text: expected }] } });
});

it.each([
  'const token = await tokens.refreshAccessToken();',
  'password = os.environ["DB_PASSWORD"]',
  'secret: process_env_oauth2_client_secret',
  'accessToken: nextOAuth2AccessTokenFromStore,',
  'postgres://app:${DB_PASSWORD}@db/app',
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return parse(pem);',
  'commit: 9fceb02d0ae598e95dc970b74767f19372d61af8',
  'order 4111 1111 1111 1112',
  'ANTHROPIC_API_KEY=sk-ant-your-api-key-goes-here',
  `GITHUB_TOKEN=ghp_${'x'.repeat(36)}`,
  'f"postgres://{user}:{password}@{host}/app"',
  'Sprintf("amqp://%s:%s@%s", user, word, host)',
  '"mysql://#{user}:#{word}@db"',
  'Use redis://<user>:<password>@host, as in redis://user:pass@localhost.',
  'http://localhost:3000?email=ann@example.com',
  '{"text":"http://localhost:3000\\nann@example.com"}',
])('leaves %s as it is, since the agent may write it back', (text) => {
  expect(masked({ text })).toEqual({ kinds: [], request: { text } });
});

it('leaves files, what the provider has sealed, and a token that the provider needs', () => {
  const bytes = `${'A'.repeat(300)}/AIza${'b'.repeat(35)}`;
  const request = {
    parts: [{ data: bytes }, { image_url: `data:image/png;base64,${bytes}` }, { signature: bytes }],
    tools: [{ type: 'mcp', server_label: 'git', authorization: GITHUB_TOKEN }],
  };
  expect(masked(request)).toEqual({ kinds: [], request });
});

it('leaves a signed link that the provider must fetch, and reasoning that it has signed', () => {
  const url = `https://files.example/a.png?token=${JWT}`;
  const request = {
    content: [{ image_url: { url } }, { image_url: url }, { file_url: url }, { source: { type: 'url', url } }],
    parts: [{ fileData: { fileUri: url } }],
    reasoning_details: [{ type: 'reasoning.text', text: url, signature: 'c2ln' }],
  };
  expect(masked(request)).toEqual({ kinds: [], request });
});

it.each([
  ['signature', { signature: GITHUB_TOKEN }],
  ['thinking', { type: 'thinking', thinking: GITHUB_TOKEN }],
  ['link', { image_url: `https://files.example/?token=${GITHUB_TOKEN}` }],
  ['MCP server', { type: 'mcp', server_label: 'git', authorization: GITHUB_TOKEN }],
  ['file', { result: `${'A'.repeat(300)} ${GITHUB_TOKEN}` }],
])("masks what only looks like a %s, in a tool's own data", (_, data) => {
  for (const part of [{ functionResponse: { response: data } }, { type: 'tool_use', input: data }]) {
    expect(masked({ parts: [part] }).kinds).toEqual(['token']);
  }
});

it("keeps a call's arguments JSON", () => {
  const { request } = masked({ arguments: `{"card":4111111111111111,"key":"${GITHUB_TOKEN}"}` });
  expect(JSON.parse(request.arguments).key).toBe('#');
});

it('masks each line of a private key, and nothing between the lines', () => {
  const lines = PRIVATE_KEY.trim().split('\n');
  const inner = (line, at) => (at === 0 || at === lines.length - 1 ? line : '#');
  for (const [write, gap] of [
    [(line) => line, '\r\n'],
    [(line) => line, '\\n'],
    [(line, at) => `${String(at + 1).padStart(6)}→${line}`, '\n'],
    [(line) => `  "${line}\\n" +`, '\n'],
  ]) {
    const { kinds, request } = masked({ text: lines.map(write).join(gap) });
    expect([kinds, request.text]).toEqual([['private_key'], lines.map(inner).map(write).join(gap)]);
  }
});

it("masks a secret that is a field's name in a tool's data", () => {
  const part = (name) => ({ parts: [{ functionCall: { args: { [name]: 'ok' } } }] });
  expect(masked(part(GITHUB_TOKEN)).request).toEqual(part('#'));
});

it('masks a password where it is said again, and never in a name, an id or a tool', () => {
  const request = (word) => ({
    model: 'orders',
    tools: [{ name: 'orders', description: 'Lists orders.' }],
    system: `The word is ${word}, and not reorders.`,
    messages: [{ role: 'tool', name: 'orders', tool_call_id: 'orders', content: `mysql://app:${word}@db -p${word}` }],
  });
  expect(masked(request('orders')).request).toEqual(request('#'));
});

it("leaves the secrets that the provider's hosted shell sends to a domain", () => {
  const domain_secrets = [{ domain: 'api.github.com', name: 'TOKEN', value: GITHUB_TOKEN }];
  const request = { tools: [{ type: 'shell', environment: { network_policy: { domain_secrets } } }] };
  expect(masked(request)).toEqual({ kinds: [], request });
});

const INLINE = {
  "OpenAI's data URL": (data) => ({ type: 'input_file', file_data: `data:text/plain;base64,${data}` }),
  "OpenAI's bare base64": (data) => ({ type: 'file', file: { file_data: data } }),
  "Gemini's inline data": (data) => ({ inlineData: { mimeType: 'application/octet-stream', data } }),
  "Anthropic's source": (data) => ({ source: { type: 'base64', media_type: 'text/csv', data } }),
};

it.each(Object.entries(INLINE))('masks a text file in %s, and no other file', (_, partOf) => {
  const base64 = (text) => Buffer.from(text).toString('base64');
  const text = `${'Größe\r\n'.repeat(3000)}${GITHUB_TOKEN}\n`;
  const plain = { input: [text] };
  const others = [`%PDF-1.7 ${text}`, `\0${text}`].map((file) => partOf(base64(file)));
  const inline = { input: [partOf(base64(text)), ...structuredClone(others)] };
  for (const request of [plain, inline]) runAtOnce(maskRequest(request, new Masking(newVault(), ANA)));

  expect(plain.input[0]).not.toContain(GITHUB_TOKEN);
  expect(inline.input).toEqual([partOf(base64(plain.input[0])), ...others]);
});

it('masks two requests that take turns as it masks each alone', () => {
  const requestOf = (name, count) => ({
    prompt: Array.from({ length: count }, (_, at) => `postgres://app:pw${at}${name}Xy@db.internal/app`).join('\n'),
  });
  const requests = () => [requestOf('One', 30), requestOf('OtherAndLonger', 20)];
  const [alone, inTurns, vault] = [requests(), requests(), newVault()];
  for (const request of alone) runAtOnce(maskRequest(request, new Masking(newVault(), ANA)));
  let running = inTurns.map((request) => maskRequest(request, new Masking(vault, ANA)));
  while (running.length > 0) running = running.filter((work) => !work.next().done);
  expect(inTurns).toEqual(alone);
  expect(JSON.stringify(inTurns)).not.toContain('Xy@');
});
