import type { Actor } from '../../journal/control-events.js';
import type { JournalEvent } from '../../journal/events.js';
import type { Fold } from '../../journal/fold.js';
import type { ToolAccepted, ToolChanged, ToolName, ToolVersion } from '../../journal/pin-events.js';
import { UserError } from '../../util/errors.js';

export interface Pin extends ToolName, ToolVersion {
  readonly pinned_at: string;
  /** The latest version, while it differs and nobody has accepted it. */
  readonly change?: Pick<ToolChanged, 'at' | 'hash' | 'definition' | 'difference'>;
}

/** By `pinKey`. */
export type Pins = Record<string, Pin>;

/** No server's name has a slash. */
export const pinKey = ({ server, tool }: ToolName): string => `${server}/${tool}`;

/** Of two processes that see a tool first, the earlier entry counts. */
export function evolvePin(pin: Pin | undefined, event: JournalEvent): Pin | undefined {
  if (event.event === 'tool_pinned') {
    const { server, tool, hash, definition, at } = event;
    if (!pin) return { server, tool, hash, definition, pinned_at: at };
    const { change, ...unchanged } = pin;
    return hash === pin.hash ? unchanged : pin;
  }
  if (!pin) return pin;
  if (event.event === 'tool_changed' && event.hash !== pin.hash) {
    const { at, hash, definition, difference } = event;
    return { ...pin, change: { at, hash, definition, difference } };
  }
  if (event.event !== 'tool_accepted' || pin.change?.hash !== event.hash) return pin;
  return {
    server: pin.server,
    tool: pin.tool,
    hash: event.hash,
    definition: pin.change.definition,
    pinned_at: event.at,
  };
}

export const pinsFold: Fold<Pins> = {
  name: 'pins/1',
  events: ['tool_pinned', 'tool_changed', 'tool_accepted'],
  initial: () => ({}),
  evolve(pins, { event }) {
    const key = pinKey(event as ToolName);
    const pin = evolvePin(pins[key], event);
    if (pin) pins[key] = pin;
  },
};

export class NoChangeError extends UserError {}

export interface Acceptance extends ToolName {
  /** The start of the hash of the version that the person has read. */
  readonly hash?: string | undefined;
  readonly by: Actor;
}

export function acceptChange(pins: Pins, { server, tool, hash = '', by }: Acceptance, at: string): ToolAccepted {
  const pin = pins[pinKey({ server, tool })];
  if (!pin) throw new NoChangeError('No such tool is pinned. "trueforge-bridge tools list" shows the tools.');
  if (!pin.change) throw new NoChangeError('The tool is as it was pinned, so there is no change to accept.');
  if (!pin.change.hash.startsWith(hash))
    throw new NoChangeError('The hash is wrong, or the tool has changed again. Read its difference first.');
  return { event: 'tool_accepted', at, server, tool, hash: pin.change.hash, by };
}
