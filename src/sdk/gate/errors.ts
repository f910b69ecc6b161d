import { BLOCKED_PREFIX } from '../../policy/judgement.js';

/** The base of every error that the SDK throws. */
export class GateError extends Error {
  override name = 'GateError';
}

/** The control plane's rules could not be loaded. */
export class GateConnectionError extends GateError {
  override name = 'GateConnectionError';
}

/** The call must not run. `message` is written for the agent. */
export class IntuticGateRefusal extends GateError {
  override name = 'IntuticGateRefusal';

  constructor(
    readonly reason: string,
    readonly code: string,
    readonly incidentId?: string,
  ) {
    super(BLOCKED_PREFIX + reason);
  }
}

/** A rule wants a person's approval, and the gate has no `onHold` to ask with. */
export class IntuticGateHold extends IntuticGateRefusal {
  override name = 'IntuticGateHold';

  constructor(
    reason: string,
    /** Names the hold in a review queue. This gate files none. */
    readonly holdId?: string,
  ) {
    super(reason, 'HELD');
    this.message = `[Intutic Governance] HELD: ${reason}`;
  }
}
