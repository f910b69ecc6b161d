import { z } from 'zod';
import type { JournalEvent } from '../../../journal/events.js';
import { text } from '../input.js';

/** Every kind of event. The compiler holds it to that. */
const KINDS = Object.keys({
  verdict: true,
  observed: true,
  finished: true,
  intent: true,
  delivery: true,
  alert: true,
  hold_decision: true,
  hold_approval: true,
  halt: true,
  unhalt: true,
  proxy_started: true,
  key_created: true,
  key_revoked: true,
  signing_key: true,
  checkpoint: true,
  loss_found: true,
  loss_accepted: true,
  trace: true,
  filter_refused: true,
  tool_pinned: true,
  tool_changed: true,
  tool_accepted: true,
  thread: true,
  usage: true,
  suspect_prompt: true,
  outage: true,
  incident_resolved: true,
  tier_set: true,
  limits_set: true,
  clock: true,
  budget_set: true,
  reservation: true,
  price_set: true,
  provider_file: true,
  claim: true,
  release: true,
  client_turn: true,
  paused: true,
  confirmation: true,
  spec_write: true,
  servers_changed: true,
  rule_set: true,
  rules_changed: true,
  erasure: true,
  archive: true,
} satisfies Record<JournalEvent['event'], true>) as JournalEvent['event'][];

/** `all` gives undefined. */
export const eventKinds = text
  .transform((list) => (list === 'all' ? undefined : list.split(',')))
  .pipe(z.array(z.enum(KINDS, `Give "all", or some of ${KINDS.join(', ')}`)).optional());
