import { BLOCKED_PREFIX } from '../../policy/judgement.js';

const awaiting = (holdId: string): string =>
  `It waits for approval as ${holdId}. Once a person has approved it, make the same call again, and it will run.`;

/** The base of every error that the SDK throws. */
export class GateError extends Error {
  override name = 'GateError';
}

/** The control plane's rules could not be loaded, or the bridge could not be reached. */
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

/** A rule wants a person's approval, and the gate has nobody to ask, or can wait no longer. */
export class IntuticGateHold extends IntuticGateRefusal {
  override name = 'IntuticGateHold';

  constructor(
    reason: string,
    /** Present if the hold is open in a bridge, where an approval lets the same call pass once. */
    readonly holdId?: string,
  ) {
    super(reason, 'HELD');
    this.message = `[Intutic Governance] HELD: ${reason}${holdId ? ` ${awaiting(holdId)}` : ''}`;
  }
}
