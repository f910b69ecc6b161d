import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { buffer } from 'node:stream/consumers';
import { afterTest } from '../api/support.js';

// Generated from OpenTelemetry's .proto files. The exporters under test write the wire format with other code.
const { collector } = createRequire(import.meta.url)('otlp-definitions/build/src/generated/root.js').opentelemetry
  .proto;
const REQUESTS = {
  '/v1/traces': collector.trace.v1.ExportTraceServiceRequest,
  '/v1/logs': collector.logs.v1.ExportLogsServiceRequest,
};

const valueOf = ({ stringValue, intValue, doubleValue }) => stringValue ?? doubleValue ?? Number(intValue);
const fieldsOf = (list = []) => Object.fromEntries(list.map(({ key, value }) => [key, valueOf(value)]));
const hex = (id) => (Buffer.isBuffer(id) ? id.toString('hex') : id);

function itemsIn({ resourceSpans = [], resourceLogs = [] }) {
  return [...resourceSpans, ...resourceLogs].flatMap(({ resource, scopeSpans, scopeLogs }) =>
    (scopeSpans ?? scopeLogs)
      .flatMap(({ spans, logRecords }) => spans ?? logRecords)
      .map((item) => ({
        ...item,
        ...{ traceId: hex(item.traceId), spanId: hex(item.spanId), parentSpanId: hex(item.parentSpanId) },
        attributes: fieldsOf(item.attributes),
        resource: fieldsOf(resource.attributes),
        body: item.body && JSON.parse(item.body.stringValue),
      })),
  );
}

/** An OTLP receiver. `statusOf` is given the spans or log records of a request. */
export async function startReceiver() {
  const receiver = { spans: [], logs: [], headers: [], statusOf: () => 200 };
  const server = createServer(async (request, response) => {
    const [body, type] = [await buffer(request), REQUESTS[request.url]];
    const isJson = request.headers['content-type'] === 'application/json';
    const items = itemsIn(isJson ? JSON.parse(body) : type.toObject(type.decode(body), { longs: String }));
    const status = receiver.statusOf(items);
    receiver.headers.push(request.headers);
    if (status === 200) receiver[request.url === '/v1/logs' ? 'logs' : 'spans'].push(...items);
    response.writeHead(status).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterTest(() => server.close().closeAllConnections());
  return Object.assign(receiver, { env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}` } });
}
