import type { Observable } from 'rxjs';
import type { Batch } from '../../../core/call.js';
import type { TrueForge } from '../api/client.js';
import type { RawFrame } from '../api/frames.js';
import type { AnswerItem } from '../api/wire.js';
import type { Pause, WaitingCall } from '../transcript/updates.js';
import type { Addressed, Answer, StatusOf } from './answers.js';

/** All that differs between TrueForge's two ways of pausing. */
export interface PauseContract {
  readonly release: Batch['release'];
  /** Whether the turn, and so its stream, goes on through a pause. */
  readonly keepsTurn: boolean;
  /** Whether an accepted answer that never took effect may be sent again. */
  readonly refusesRepeats: boolean;
  /** What the journal's intents call the thing that is answered. */
  targetOf(pause: Pick<Pause<unknown>, 'turnId'>, waiting: WaitingCall<Addressed>): string;
  /** The answers that can be sent now. */
  answersFor<Call extends Addressed>(pause: Pause<Call>, statusOf: StatusOf<Call>): Answer<Call>[];
  /** Resolves once TrueForge has accepted the answer, with the frames of the turn that it started, if any. */
  send(
    trueforge: TrueForge,
    sessionId: string,
    turnId: string,
    items: readonly AnswerItem[],
  ): Promise<Observable<RawFrame> | undefined>;
}
