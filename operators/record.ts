import { filter, type OperatorFunction } from 'rxjs';
import type { SessionLog } from '../src/core/session-log.js';
import type { ToolCall } from '../src/adapters/trueforge/transcript/resolve.js';
import type { Pause } from '../src/adapters/trueforge/transcript/updates.js';
import type { Judged } from './judge.js';

/** Enters each event in the session's ledger, and lets only pauses through. */
export function record(ledger: Pick<SessionLog, 'record'>): OperatorFunction<Judged, Pause<ToolCall>> {
  return filter((judged): judged is Pause<ToolCall> => {
    if ('kind' in judged) return true;
    ledger.record(judged);
    return false;
  });
}
