import type { RecordedCall } from '../../journal/events.js';
import type { Assessed } from '../../policy/judgement.js';

/** The part of a call's record that is made from its arguments. */
export type RecordedArguments = Pick<
  RecordedCall,
  'input' | 'input_hash' | 'masked' | 'keyed_hash' | 'actions' | 'writes'
>;

/** All the work on a call that grows with its arguments. With this in hand, judging and recording it are quick. */
export interface Analysis {
  readonly policyHash: string;
  /** For each of `proposalsOf`, in order. */
  readonly assessed: readonly Assessed[];
  readonly recorded: RecordedArguments;
  /** The values that `never_store` keeps out of the record. */
  readonly unstored: readonly unknown[];
  /** Why it is held for the secrets that were put back in it, if it is. */
  readonly leak?: string | undefined;
  /** Nothing could be learnt of the call, so it is denied. */
  readonly hasFailed?: true;
}
