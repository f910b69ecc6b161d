import { expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { traceparentIn } from '../../src/util/http/traceparent.js';
import { gatewayTo, unbroken } from '../live/gateway-support.js';
import { simulatedTarget, useTarget } from '../live/targets.js';
import { shell } from '../live/tools.js';
import { GITHUB_TOKEN, post } from '../models/clients.js';
import { eventually } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';
import { startReceiver } from './receiver.js';

const [TRACE, PARENT] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
const traceparent = `00-${TRACE}-${PARENT}-01`;
const ERROR = 2;

const target = useTarget(() => simulatedTarget({ contract: 'new-turn' }));

const call = (command) => ({ calls: [{ name: 'shell', input: { command } }] });

async function ask(proxy, script, headers = {}) {
  proxy.upstream.play(script);
  await (await post(proxy, 'chat', { messages: [] }, { headers })).text();
}

const kinds = ({ logs }) => logs.map(({ body }) => body.event);

it.each(['http/protobuf', 'http/json'])(
  "joins a request and its calls to the caller's trace, over %s",
  async (protocol) => {
    const receiver = await startReceiver();
    const env = {
      ...receiver.env,
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=ops',
      OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=test',
    };
    const proxy = await startProxy({ env });
    await ask(proxy, [call('rm -rf /srv/confidential'), call('ls confidential')], {
      traceparent,
      'x-session-id': 's1',
    });
    await proxy.cli('halt');
    await eventually(() => expect([receiver.spans.length, kinds(receiver).includes('halt')]).toEqual([3, true]));

    const [denied, allowed, request] = receiver.spans;
    expect(request).toMatchObject({
      ...{ name: 'chat gpt-4o', traceId: TRACE, parentSpanId: PARENT },
      resource: { 'service.name': 'trueforge-bridge', 'deployment.environment.name': 'test' },
      attributes: {
        'gen_ai.operation.name': 'chat',
        'gen_ai.provider.name': 'openai',
        'gen_ai.conversation.id': 's1',
        'gen_ai.usage.input_tokens': 2400,
        'bridge.action': 'REASK',
      },
    });
    const ofCall = { name: 'execute_tool shell', traceId: TRACE, parentSpanId: request.spanId };
    expect([denied, allowed]).toMatchObject([
      { ...ofCall, status: { code: ERROR }, attributes: { 'error.type': 'SOP_RULE', 'bridge.rule_id': 'no-rm' } },
      { ...ofCall, attributes: { 'gen_ai.tool.name': 'shell', 'bridge.decision': 'allow' } },
    ]);
    expect(receiver.logs.filter(({ eventName }) => eventName === 'bridge.verdict')).toMatchObject([
      { traceId: TRACE, spanId: denied.spanId, severityText: 'WARN', body: { decision: 'deny' } },
      { traceId: TRACE, spanId: allowed.spanId, severityText: 'INFO', body: { decision: 'allow' } },
    ]);
    expect(JSON.stringify([receiver.spans, receiver.logs])).not.toContain('confidential');
    expect(receiver.headers[0]['x-team']).toBe('ops');
    await proxy.stop();
  },
);

it("joins a chat's calls to the trace of the request that started its turn", async () => {
  const receiver = await startReceiver();
  const serve = await gatewayTo(target, { env: receiver.env });
  await unbroken((await serve.chat(oneByOne(shell('ls'), shell('df')), { credentials: { traceparent } })).stream);
  const span = {
    traceId: TRACE,
    parentSpanId: PARENT,
    attributes: { 'bridge.source': 'gateway', 'bridge.server': expect.any(String) },
  };
  await eventually(() => expect(receiver.spans).toMatchObject([span, span]));
});

it('loses nothing to an outage and a SIGKILL, and leaves out only an entry that is refused for good', async () => {
  const receiver = await startReceiver();
  const env = {
    ...receiver.env,
    OTEL_LOGS_EXPORTER: 'none',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
  };
  const argumentsOf = (spans) => spans.flatMap(({ attributes }) => attributes['gen_ai.tool.call.arguments'] ?? []);
  receiver.statusOf = () => 401;
  const first = await startProxy({ env });
  for (const command of [`echo ${GITHUB_TOKEN}`, 'poison', 'pwd']) await ask(first, [call(command)]);
  await eventually(() => expect(first.process.stdout).toContain('Telemetry is waiting to be sent'));
  await first.stop('SIGKILL');

  receiver.statusOf = (spans) => (argumentsOf(spans).join().includes('poison') ? 400 : 200);
  const second = await startProxy({ env, cwd: first.cwd });
  await eventually(() =>
    expect(argumentsOf(receiver.spans)).toEqual(['{"command":"echo [REDACTED_SECRET]"}', '{"command":"pwd"}']),
  );
  expect(second.process.stdout).toContain('was refused with status 400');
  expect(receiver.logs).toEqual([]);
});

it('sends what is left at shutdown, and no span of a trace that the caller does not sample', async () => {
  const receiver = await startReceiver();
  const proxy = await startProxy({ env: receiver.env });
  await ask(proxy, [call('ls')], { traceparent: traceparent.replace(/01$/, '00') });
  await ask(proxy, [call('df')]);
  expect(await proxy.stop()).toBe(0);

  expect(kinds(receiver).filter((kind) => kind === 'verdict')).toHaveLength(2);
  expect(receiver.spans.map(({ name }) => name)).toEqual(['execute_tool shell', 'chat gpt-4o']);
  expect(receiver.spans[0]).toMatchObject({
    traceId: receiver.spans[1].traceId,
    parentSpanId: receiver.spans[1].spanId,
  });
  expect(receiver.spans[0].traceId).not.toBe(TRACE);
});

it.each([
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, 'http/protobuf or http/json'],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'collector:4318' }, 'must be an http:// or https:// URL'],
])('says why it sends nothing under %j, and governs all the same', async (changes, message) => {
  const proxy = await startProxy({ env: { ...(await startReceiver()).env, ...changes } });
  expect(proxy.logs('problem')).toMatchObject(Array(2).fill({ source: 'otlp', msg: expect.stringContaining(message) }));
});

it.each([
  [traceparent, traceparent],
  [`01-${TRACE}-${PARENT}-01-more`, traceparent],
  [`${traceparent}-more`, undefined],
  [`ff-${TRACE}-${PARENT}-01`, undefined],
  [`00-${'0'.repeat(32)}-${PARENT}-01`, undefined],
  [`00-${TRACE}-${'0'.repeat(16)}-01`, undefined],
  [traceparent.toUpperCase(), undefined],
])('reads the traceparent %s as %s', (header, expected) => {
  expect(traceparentIn({ traceparent: header })).toBe(expected);
});
