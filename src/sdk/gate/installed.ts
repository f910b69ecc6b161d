import { GateError } from './errors.js';
import type { Gate } from './gate.js';
import type { Guard } from './types.js';

let installed: Gate | null = null;

/** Sets the gate that adapters use when they are given none. They look it up on each call. */
export function install(gate: Gate | null): void {
  installed = gate;
}

export const active = (): Gate | null => installed;

export function requireGate(given: Guard | undefined): Guard {
  const gate = given ?? installed;
  if (gate) return gate;
  throw new GateError(
    'No gate configured, so no tool may run. Call install(new Gate()) from trueforge-bridge/gate, or pass { gate }.',
  );
}
