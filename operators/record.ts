import { filter, type OperatorFunction } from 'rxjs';
import type { Ledger } from '../src/session/ledger.js';
import type { ToolCall } from '../src/trueforge/resolve.js';
import type { Pause } from '../src/trueforge/steps.js';
import type { Judged } from './judge.js';

/** Enters each event in the session's ledger, and lets only pauses through. */
export function record(ledger: Pick<Ledger, 'record'>): OperatorFunction<Judged, Pause<ToolCall>> {
  return filter((judged): judged is Pause<ToolCall> => {
    if ('kind' in judged) return true;
    ledger.record(judged);
    return false;
  });
}
