// What the command and the console both say about a report's figures.
import { type Actor, actorName } from '../../journal/control-events.js';
import type { CoveringCheckpoint, OfPeriod, Report, Spend } from './report.js';

const WAYS: Record<Actor['via'], (actor: Actor) => string> = {
  key: ({ name }) => `key ${name}`,
  sso: ({ name, member = name }) => (member === name ? 'signed in' : `signed in as ${member}`),
  chat: () => 'in the chat',
  token: () => 'with the token',
  store: () => 'on the store',
  review_queue: () => "in Intutic's review queue",
  library: () => 'in the library',
  keyboard: () => 'at the keyboard',
};

/** Each person, and how the bridge knew them. */
export const actorsText = (actors: readonly Actor[]): string =>
  actors.map((actor) => `${actorName(actor)} (${WAYS[actor.via](actor)})`).join(' and ');

/** Goes before a cost that leaves out requests with no price, or that is partly an estimate. */
export const costMark = (spend: { unpriced_requests?: unknown; estimated_usd?: unknown }): string =>
  spend.unpriced_requests ? '≥ ' : spend.estimated_usd ? '≈ ' : '';

const requests = (count: number): string => `${count.toLocaleString('en-US')} request${count === 1 ? '' : 's'}`;

/** What a sum of requests leaves out or guesses. */
export const spendNotes = (total: Spend, usd: (amount: number) => string): string[] =>
  [
    total.estimated_usd > 0 && `${usd(total.estimated_usd)} of the cost is an estimate.`,
    total.unpriced_requests > 0 && `The cost leaves out ${requests(total.unpriced_requests)} with no known price.`,
    total.unmetered_requests > 0 && `The tokens leave out ${requests(total.unmetered_requests)} of unknown usage.`,
    total.unsent_requests > 0 && `${requests(total.unsent_requests)} reached no model, and cost nothing.`,
  ].filter((note) => note !== false);

export const periodNotes = ({
  until,
  generated_at,
  archived_until,
  erased = 0,
}: OfPeriod & Partial<Report>): string[] =>
  [
    generated_at !== undefined && generated_at < until && 'The period had not ended when this report was made.',
    archived_until !== undefined &&
      `Entries up to ${archived_until} have been archived. The figures cover only what came after.`,
    erased > 0 && `The text of ${erased} of the entries has been erased. They still count.`,
  ].filter((note) => note !== false);

export function checkpointText(checkpoint: CoveringCheckpoint | null): string {
  if (!checkpoint) return 'No checkpoint covers this period. "trueforge-bridge verify" says why.';
  const { entries, at, valid } = checkpoint;
  return valid
    ? `Entries 1 to ${entries}, which include all that this report counts, were signed at ${at}.`
    : `The checkpoint of ${at} does not match the journal. Run "trueforge-bridge verify".`;
}
