import { UserError } from '../util/errors.js';
import type { Actor, Halt } from './control-events.js';
import type { Fold } from './fold.js';
import type { LossAccepted, LossFound } from './signing/events.js';

export const ACCEPT_COMMAND = '"trueforge-bridge verify --accept-loss --reason TEXT"';

/** What every refusal says. */
export const lossMessage = (cause: string): string =>
  `${cause} Nothing is approved until an operator runs ${ACCEPT_COMMAND}.`;

/** The store changed under this process, which can trust nothing that it made from it. */
export class JournalLostError extends UserError {
  readonly statusCode = 503;

  constructor(readonly finding: string) {
    super(`${lossMessage(finding)} This process must also start again.`);
  }
}

export class RewoundError extends JournalLostError {
  constructor(seq: number) {
    super(`The journal has lost entry ${seq}, as after a restore or a failover.`);
  }
}

export const THE_BRIDGE: Actor = { name: 'trueforge-bridge', via: 'store' };

/** A loss acts as a halt on everything, which every adapter already obeys. */
export const haltFor = ({ at, cause }: LossFound): Halt => ({
  event: 'halt',
  at,
  by: THE_BRIDGE,
  reason: lossMessage(cause),
});

export interface Losses {
  open: LossFound[];
  /** Oldest first. */
  readonly accepted: LossAccepted[];
}

export const lossesFold: Fold<Losses> = {
  name: 'losses/1',
  events: ['loss_found', 'loss_accepted'],
  initial: () => ({ open: [], accepted: [] }),
  evolve(losses, { event }) {
    if (event.event === 'loss_found') losses.open.push(event);
    if (event.event !== 'loss_accepted') return;
    losses.open = [];
    losses.accepted.push(event);
  },
};
