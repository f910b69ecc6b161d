import { expect, it } from '@jest/globals';
import {
  nextReadMs,
  STALE_AFTER_MS,
  turnToFollow,
  unknownShapeOf,
} from '../../../src/adapters/trueforge/session/pace.js';
import { NOW } from '../../support/steps.js';

const over = { status: 'over' };
const running = { status: 'running' };
const paused = { status: 'waiting', contract: 'same-turn' };
const odd = { status: 'over', unknownShape: 'odd' };
const stale = { ageMs: STALE_AFTER_MS + 1 };

const situation = (turn, { ageMs = 0, quietMs = 0, changedMs = 60_000, streamIsDown = false }) => ({
  transcript: { turn: { id: 't1', ...turn }, lastEventAt: NOW - ageMs },
  now: NOW,
  newsAt: NOW - quietMs,
  changedAt: NOW - changedMs,
  streamIsDown,
});

it.each([
  // The turn and its circumstances, then whether it is followed and when it is next looked at.
  ['is over', over, {}, false, Infinity],
  ['is a new-turn pause', { status: 'waiting', contract: 'new-turn' }, {}, false, Infinity],
  ['has just changed in the list', over, { changedMs: 0 }, false, 100],
  ['changed a little earlier', over, { changedMs: 100 }, false, 400],
  ['changed nearly 2 s ago', over, { changedMs: 1700 }, false, 300],
  ['changed 2 s ago', over, { changedMs: 2000 }, false, Infinity],
  ['runs', running, {}, true, 5000],
  ['runs in silence', running, { quietMs: 60_000 }, true, 5000],
  ['has been silent for an hour', running, { quietMs: 3_600_000 }, true, 30_000],
  ['has been silent for a day', running, stale, false, Infinity],
  ['runs with no times on its events', running, { ageMs: NOW }, true, 5000],
  ['runs with no stream', running, { streamIsDown: true }, true, 100],
  ['runs in silence with no stream', running, { streamIsDown: true, quietMs: 60_000 }, true, 2000],
  ['has just paused', paused, {}, true, 5000],
  ['has waited a while', paused, { quietMs: 12_000 }, true, 12_000],
  ['has waited long, and a change has shown nothing yet', paused, { quietMs: 60_000, changedMs: 0 }, true, 100],
  ['was left running, and a change has shown nothing yet', running, { quietMs: 60_000, changedMs: 100 }, true, 400],
  ['runs, as the change in the list has shown', running, { changedMs: 0 }, true, 5000],
  ['has waited for a day', paused, { ...stale, quietMs: STALE_AFTER_MS }, true, 30_000],
  ['has waited long with no stream', paused, { streamIsDown: true, quietMs: 600_000 }, true, 30_000],
  ['has an unknown shape', odd, {}, false, 30_000],
  ['has had an unknown shape for a day', odd, stale, false, Infinity],
])('paces a turn that %s', (_name, turn, circumstances, followed, ms) => {
  const now = situation(turn, circumstances);
  expect([turnToFollow(now), nextReadMs(now)]).toEqual([followed ? 't1' : undefined, ms]);
});

it('lets an unknown shape fail readiness for a day, and no longer', () => {
  expect([{}, stale].map((age) => unknownShapeOf(situation(odd, age)))).toEqual(['odd', undefined]);
});
