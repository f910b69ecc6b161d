import { InvalidArgumentError, Option } from 'commander';
import { changeHalt, decideHold } from '../../core/holds/commands.js';
import {
  type Controls,
  controlsFold,
  type HaltScope,
  type ListedHold,
  listedHold,
  undecidedHolds,
} from '../../core/holds/controls.js';
import { agentsFold, checkHalt, type HaltReply } from '../../core/holds/halt-targets.js';
import { type Decided, withOutcome } from '../../core/holds/outcome.js';
import { actorOf, type Key, keyFor, keyringFold, mayApprove, whyRefused } from '../../core/keys/keyring.js';
import { type Actor, type ControlEvent, type Halt, MAX_REASON_LENGTH } from '../../journal/control-events.js';
import { advance, loadFold } from '../../journal/fold.js';
import type { List } from '../../service/api/input.js';
import { variable } from '../../service/settings/environment.js';
import { secretIn } from '../../service/settings/token.js';
import { UserError } from '../../util/errors.js';
import { apiGet, apiPost } from './api-client.js';
import { changeState, readState, withStore } from './store.js';

/** Holds and halts, as a command reaches them. Lists are oldest first. */
interface Access {
  holds(): Promise<readonly ListedHold[]>;
  halts(): Promise<readonly Halt[]>;
  decide(id: string, word: 'approve' | 'deny', reason?: string): Promise<Decided>;
  change(event: Halt['event'], scope: HaltScope, reason?: string): Promise<HaltReply>;
}

async function allOf<Item>(path: string): Promise<Item[]> {
  const items: Item[] = [];
  let before: number | undefined;
  do {
    const page = await apiGet<List<Item>>(path, { before });
    items.push(...page.data);
    before = page.next;
  } while (before !== undefined);
  return items.reverse();
}

const throughApi: Access = {
  holds: () => allOf('/holds'),
  halts: () => allOf('/halts'),
  decide: (id, word, reason) => apiPost(`/holds/${encodeURIComponent(id)}/${word}`, { reason }),
  change: (event, scope, reason) => apiPost(`/${event}`, { ...scope, reason }),
};

export async function keyHolder(): Promise<Key | undefined> {
  const secret = secretIn('BRIDGE_KEY');
  if (secret === undefined) return undefined;
  const keyring = await readState(keyringFold);
  const key = keyFor(keyring, secret);
  if (!key)
    throw new UserError(
      `${whyRefused(keyring, secret) ?? 'The key in BRIDGE_KEY is wrong or revoked.'} See "trueforge-bridge keys list".`,
    );
  if (!mayApprove(key.role)) throw new UserError(`The key ${key.name} may not approve. Use one with --role approve.`);
  return key;
}

/** Records an event in the name of the key's holder, or else of the system's user, who could make any key and so is an admin. */
async function record<Event extends ControlEvent>(
  decide: (controls: Controls, by: Actor, isAdmin: boolean) => Event,
): Promise<Event> {
  const key = await keyHolder();
  let event!: Event;
  await changeState(controlsFold, { create: false }, (controls, { by }) => [
    (event = decide(controls, key ? actorOf(key) : by, !key || key.role === 'admin')),
  ]);
  return event;
}

const outcomeInStore = (decision: Decided['decision']): Promise<Decided> =>
  withStore(async (store) => {
    let view = await loadFold(store, controlsFold);
    return withOutcome(decision, async () => (view = await advance(store, controlsFold, view)).state);
  });

const checkInStore = (halt: Halt): Promise<HaltReply> =>
  withStore((store) => checkHalt(halt, store, async () => (await loadFold(store, agentsFold)).state));

const onStore: Access = {
  holds: async () => undecidedHolds(await readState(controlsFold), Date.now()).map(listedHold),
  halts: async () => (await readState(controlsFold)).halts,
  decide: (id, word, reason) =>
    record((controls, by) => decideHold(controls, { id, approved: word === 'approve', reason, by }, Date.now())).then(
      outcomeInStore,
    ),
  change: (event, scope, reason) =>
    record((controls, by, isAdmin) => changeHalt(controls, { event, ...scope, reason, by, isAdmin }, Date.now())).then(
      checkInStore,
    ),
};

/** The store works whether or not a daemon runs. Someone who has no access to it sets `BRIDGE_URL`. */
export const controls = (): Access => (variable('BRIDGE_URL') === undefined ? onStore : throughApi);

export const reasonOption = (): Option =>
  new Option('--reason <text>', 'your reason, which is recorded in the journal').argParser((reason) => {
    if (reason.length <= MAX_REASON_LENGTH) return reason;
    throw new UserError(`--reason is over ${MAX_REASON_LENGTH} characters. Shorten it.`);
  });

/** A shell variable that was never set must not change what is meant. */
export function notBlank(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text.trim();
}
