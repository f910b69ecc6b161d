import type { Contract, Pause } from '../transcript/updates.js';
import type { Addressed, Answer, StatusOf } from './answers.js';
import type { PauseContract } from './contract.js';
import { newTurn } from './new-turn.js';
import { sameTurn } from './same-turn.js';

const CONTRACTS: Record<Contract, PauseContract> = { 'new-turn': newTurn, 'same-turn': sameTurn };

/** The event with which a turn shows that it pauses in each way. */
export const CONTRACT_SHOWN_BY = { 'turn.done': 'new-turn', 'turn.update': 'same-turn' } as const;

/** A running turn does not show its contract before it has paused once. Until then, nothing is safe that is not under `new-turn`. */
export const contractOf = ({ contract = 'new-turn' }: { contract?: Contract }): PauseContract => CONTRACTS[contract];

export const answersFor = <Call extends Addressed>(pause: Pause<Call>, statusOf: StatusOf<Call>): Answer<Call>[] =>
  contractOf(pause).answersFor(pause, statusOf);
