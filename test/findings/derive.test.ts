import { describe, expect, it } from '@jest/globals';
import { scoreTrace } from '../../src/insights/findings/trace-score.js';
import {
  after,
  allowed,
  clock,
  denied,
  filterRefused,
  given,
  HOUR,
  limits,
  outage,
  resolved,
  times,
  trace,
} from './history.js';

const ada = { member: 'ada' };
const offence = (more) => denied('x', 'a.deny_tools', { ...ada, ...more });
const idle = () => after(2 * HOUR, clock());

describe('trust', () => {
  it.each([
    ['starts at 80', [allowed('ls', ada), after(HOUR, clock())], 80],
    ['rises when a clean session ends', [allowed('ls', ada), idle(), idle()], 81.6],
    [
      'sees the end in any later entry',
      [allowed('ls', ada), after(2 * HOUR, allowed('ls', { session_id: 's2' }))],
      81.6,
    ],
    ['takes idleness from the limits', [limits({ idle_minutes: 1 }), allowed('ls', ada), after(60_000, clock())], 81.6],
    ['falls for each incident', [offence(), offence({ tool: 'other' }), idle()], 57.8],
    ['counts a session that wakes as new', [offence(), idle(), allowed('ls', ada), idle()], 69.36],
    ['stops at 100', times(20, () => [allowed('ls', ada), idle()]), 100],
    ['ignores system incidents', [allowed('ls', ada), outage('TrueForge'), filterRefused('a.wasm'), idle()], 81.6],
    ['ignores other members', [allowed('ls', ada), offence({ member: '__proto__', session_id: 's2' })], 80],
    [
      'outlasts a wrong clock',
      [after(1e6 * HOUR, allowed('x', { session_id: 'z' })), after(-1e6 * HOUR, allowed('ls', ada)), idle()],
      81.6,
    ],
  ])('%s', (_name, history, score) => {
    expect(given(...history).memory.trust.peek('ada').currentScore).toBeCloseTo(score, 6);
  });

  it('ends the stalest session when too many are open', () => {
    const { memory } = given(times(10_002, (n) => after(1, allowed('ls', { ...ada, session_id: `s${n}` }))));
    expect([memory.sessions.size, memory.trust.peek('ada').cleanSessions]).toEqual([10_000, 2]);
  });
});

describe('a system incident', () => {
  it('lasts from an outage to its end', () => {
    const { derived } = given(
      outage('TrueForge'),
      outage('TrueForge'),
      outage('hook gate', true),
      outage('TrueForge', true),
      outage('TrueForge'),
    );
    expect(derived).toMatchObject([
      { type: 'SYSTEM_ANOMALY', subject: 'TrueForge', session_id: null },
      { event: 'resolved', id: derived[0].finding_id, resolution_status: 'AUTO_RESOLVED' },
      { type: 'SYSTEM_ANOMALY' },
    ]);
  });

  it('is raised for a filter again only once it has been resolved', () => {
    const { findings } = given(filterRefused('a.wasm'), filterRefused('a.wasm'));
    expect(findings).toMatchObject([{ type: 'WASM_RULE_REFUSED' }]);
    expect(
      given(filterRefused('a.wasm'), resolved(findings[0].finding_id), filterRefused('a.wasm')).findings,
    ).toHaveLength(2);
  });
});

describe('a trace', () => {
  const calls = (allowed, refused) => ({ calls: { allowed, refused } });

  it.each([
    ['with plain text', {}, 1, undefined],
    ['that was asked again', { enforcementAction: 'REASK', ...calls(1, 1) }, 0.5, undefined],
    ['with a warning', { ...calls(2, 0), findings: [{ kind: 'warning' }] }, 0.75, undefined],
    ['whose calls were all refused', { enforcementAction: 'KILL', ...calls(0, 3) }, 0, 'refused'],
    ['refused for a key in it', { enforcementAction: 'KILL', code: 'dlp_policy_violation' }, 0, 'refused'],
    ['that failed', { enforcementAction: 'OBSERVED' }, 1, 'failed'],
  ])('%s is scored and labelled', (_name, more, complianceScore, reason) => {
    const waste = reason && { reason, tokens: 1000, usd: 0.01 };
    expect(scoreTrace(trace(more))).toEqual({ complianceScore, tokenUtility: reason ? 'WASTED' : 'USEFUL', waste });
  });

  it('is marked as waste while it loops, and for its excess', () => {
    // Traces are written in batches, after the verdicts of several requests.
    const looping = [
      times(6, (n) => allowed('ls', { source: 'proxy', trace_id: `t${n}` })),
      times(6, (n) => trace({ traceId: `t${n}`, ...calls(1, 0) })),
    ];
    const { derived } = given(
      looping,
      times(4, () => trace()),
      trace({ rawInputTokens: 3500 }),
    );
    expect(derived.filter(({ event }) => event === 'waste')).toMatchObject([
      { seq: 11, reason: 'loop', tokens: 1000 },
      { seq: 12, reason: 'loop' },
      { seq: 17, reason: 'oversized', tokens: 500 },
    ]);
  });
});
