import type { Source, Verdict } from '../../src/journal/events.js';

/** What a case may need, and an adapter may lack. */
export type Ability =
  | 'end a hold'
  | 'halt'
  | "pass on a person's reason"
  | 'run part of a step'
  | 'answer while a hold is open'
  | 'wait for a hold'
  | 'report a result'
  | 'run a long number';

export interface Call {
  readonly tool: string;
  readonly input: object;
  /** The text that the model writes, where `JSON.stringify(input)` would not do. */
  readonly arguments?: string;
  /** What the tool returns if it runs: `ok` by default. */
  readonly result?: string;
}

/** One conversation of an agent that does as it is told. */
export interface DrivenSession {
  readonly id: string;
  /** Proposes the calls in one step, and runs those that are released. Resolves, once all are over, with any refusals' text. */
  propose(...calls: Call[]): Promise<string>;
  /** What has run so far. */
  ran(): Omit<Call, 'result'>[];
}

export interface RunningAdapter {
  newSession(): DrivenSession;
  /** Of every session, oldest first. They may come a moment after the step has ended. */
  verdicts(): Verdict[];
  /** All that the adapter has stored, logged or handed to a listener, as text. */
  records(): Promise<string> | string;
  /** Needed to `end a hold`. */
  decide?(hold: Verdict, word: 'approve' | 'deny', reason?: string): Promise<unknown> | void;
  /** Needed to `halt`. Resolves with the function that lifts it. */
  halt?(sessionId: string, reason: string): Promise<() => Promise<unknown>>;
  stop(): Promise<unknown> | void;
}

/** To put an adapter under the contract, write one of these and add it to the table in contract.test.ts. */
export interface Driver {
  readonly name: string;
  readonly source: Source;
  /** Each with the reason. The cases that need one of these are left out. */
  readonly cannot: Partial<Record<Ability, string>>;
  /** `sops` is a rules folder, which changes while the adapter runs. With `holdWaitMs`, its clients wait only that long for a hold. */
  start(options: {
    sops: string;
    holdTimeoutMs: number;
    holdWaitMs?: number;
  }): Promise<RunningAdapter> | RunningAdapter;
}
