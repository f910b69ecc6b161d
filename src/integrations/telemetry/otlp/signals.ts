import { type Context, ROOT_CONTEXT, type SpanContext, SpanStatusCode, trace, TraceFlags } from '@opentelemetry/api';
import type { ExportResult } from '@opentelemetry/core';
import { OTLPLogExporter as JsonLogExporter } from '@opentelemetry/exporter-logs-otlp-http';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPTraceExporter as JsonTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { detectResources, envDetector, type Resource, resourceFromAttributes } from '@opentelemetry/resources';
import { LoggerProvider, type ReadableLogRecord } from '@opentelemetry/sdk-logs';
import { BasicTracerProvider, type ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { Entry } from '../../../journal/journal.js';
import { logRecordOf } from './logs.js';
import { SPAN_EVENTS, type SpanData, spanOf } from './spans.js';

const NAME = 'trueforge-bridge';

export interface SignalSettings {
  readonly name: 'traces' | 'logs';
  readonly protocol: 'http/protobuf' | 'http/json';
  readonly withArguments: boolean;
}

/** Spans or logs. */
export interface Signal {
  readonly name: string;
  /** The kinds of event that it is made from, if not all. */
  readonly events?: readonly Entry['event']['event'][];
  /** Resolves once the receiver has them. The error of a refusal has its status as `code`. */
  send(entries: readonly Entry[]): Promise<void>;
}

interface Exporter<Item> {
  export(items: Item[], done: (result: ExportResult) => void): void;
}

const exported = <Item>(exporter: Exporter<Item>, items: Item[]): Promise<void> =>
  new Promise((resolve, reject) => {
    if (items.length === 0) resolve();
    else exporter.export(items, ({ error }) => (error ? reject(error) : resolve()));
  });

const within = (parent: SpanContext | undefined): Context =>
  parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;

// The SDK's own processors drop what they cannot send. These only gather, as the journal is the queue.
const NOTHING_TO_FLUSH = { forceFlush: () => Promise.resolve(), shutdown: () => Promise.resolve() };

function spans({ name, protocol, withArguments }: SignalSettings, resource: Resource): Signal {
  const exporter = protocol === 'http/json' ? new JsonTraceExporter() : new OTLPTraceExporter();
  const ended: ReadableSpan[] = [];
  let next: SpanData;
  const tracer = new BasicTracerProvider({
    resource,
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [{ ...NOTHING_TO_FLUSH, onStart: () => undefined, onEnd: (span) => void ended.push(span) }],
  }).getTracer(NAME);

  function record(data: SpanData): void {
    const { name, kind, attributes, start, end, parent, error } = (next = data);
    const span = tracer.startSpan(name, { kind, attributes, startTime: start }, within(parent));
    if (error !== undefined) span.setAttribute('error.type', error).setStatus({ code: SpanStatusCode.ERROR });
    span.end(end);
  }

  return {
    name,
    events: SPAN_EVENTS,
    send(entries) {
      for (const data of entries.flatMap((entry) => spanOf(entry, withArguments) ?? [])) record(data);
      return exported(exporter, ended.splice(0));
    },
  };
}

function logs({ name, protocol, withArguments }: SignalSettings, resource: Resource): Signal {
  const exporter = protocol === 'http/json' ? new JsonLogExporter() : new OTLPLogExporter();
  const emitted: ReadableLogRecord[] = [];
  const processors = [{ ...NOTHING_TO_FLUSH, onEmit: (record: ReadableLogRecord) => void emitted.push(record) }];
  const logger = new LoggerProvider({ resource, processors }).getLogger(NAME);
  return {
    name,
    send(entries) {
      for (const entry of entries) {
        const record = logRecordOf(entry, withArguments);
        const span = record && spanOf(entry, false);
        const traceFlags = span?.parent?.traceFlags ?? TraceFlags.SAMPLED;
        const context = within(span && { traceId: span.traceId, spanId: span.spanId, traceFlags });
        if (record) logger.emit({ ...record, context });
      }
      return exported(exporter, emitted.splice(0));
    },
  };
}

/** The exporters, the sampler and the resource read the standard `OTEL_*` variables themselves. */
export function signalOf(settings: SignalSettings): Signal {
  const resource = resourceFromAttributes({ 'service.name': NAME }).merge(
    detectResources({ detectors: [envDetector] }),
  );
  return (settings.name === 'traces' ? spans : logs)(settings, resource);
}
