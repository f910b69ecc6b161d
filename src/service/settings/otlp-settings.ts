import type { SignalSettings } from '../../integrations/telemetry/otlp/signals.js';
import { variable } from './environment.js';

const isTrue = (name: string): boolean => variable(name)?.toLowerCase() === 'true';

/**
 * The signals that the standard variables ask for. Those are often set for a whole cluster, so one that cannot be
 * followed is reported, and stops nothing.
 */
export function otlpSettings(onProblem: (message: string) => void): SignalSettings[] {
  if (isTrue('OTEL_SDK_DISABLED')) return [];
  const withArguments = isTrue('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT');
  return (['traces', 'logs'] as const).flatMap((name) => {
    const signal = name.toUpperCase();
    const option = (word: string): string | undefined =>
      variable(`OTEL_EXPORTER_OTLP_${signal}_${word}`) ?? variable(`OTEL_EXPORTER_OTLP_${word}`);
    const endpoint = option('ENDPOINT');
    const exporters = variable(`OTEL_${signal}_EXPORTER`)
      ?.toLowerCase()
      .split(/\s*,\s*/);
    if (!(exporters ? exporters.includes('otlp') : endpoint)) return [];

    const protocol = option('PROTOCOL')?.toLowerCase() ?? 'http/protobuf';
    // The exporter would send to its default address instead.
    if (endpoint && !/^https?:$/.test(URL.parse(endpoint)?.protocol ?? '')) {
      onProblem(`No ${name} are sent: the OTLP endpoint must be an http:// or https:// URL.`);
    } else if (protocol === 'http/protobuf' || protocol === 'http/json') return { name, protocol, withArguments };
    else onProblem(`No ${name} are sent: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json.`);
    return [];
  });
}
