/** A service that the bridge depends on could not be reached, or can be again. */
export interface Outage {
  readonly event: 'outage';
  readonly at: string;
  readonly dependency: string;
  readonly over: boolean;
  readonly message?: string;
}

export type ActivityEvent = Outage;
