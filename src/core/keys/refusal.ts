import type { Shortfall } from '../../journal/proxy-events.js';

/** Why a request is turned away. The message is for the client, and never holds a key. */
export interface Refusal {
  readonly status: number;
  readonly code: string;
  readonly message: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** For the trace. */
  readonly shortfall?: Shortfall;
}
