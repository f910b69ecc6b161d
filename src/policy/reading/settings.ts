import { type Counting, readPer, readWindow } from '../limits/counting.js';
import { type Quorum, readQuorum } from '../quorum.js';
import type { Tuning } from '../rules/check.js';
import { readCondition, type Scope } from '../rules/scope.js';
import { readDsnPattern } from '../rules/sql-rules.js';
import { ACTION_TOKENS } from '../rules/tokens.js';
import { oneOf } from '../suggest.js';
import type { Fields } from './fields.js';
import { textOf } from './values.js';

export type Enforcement = 'enforced' | 'shadow' | 'inactive';

const ENFORCEMENT_BY_STATUS = {
  DRAFT: 'inactive',
  PENDING_REVIEW: 'inactive',
  GENERATED: 'inactive',
  HYPOTHESIZED: 'shadow',
  REFINED: 'shadow',
  VALIDATED: 'enforced',
  INVALIDATED: 'inactive',
} as const satisfies Record<string, Enforcement>;

export type Status = keyof typeof ENFORCEMENT_BY_STATUS;

const RISK_TIERS = ['LOW', 'MEDIUM', 'HIGH', 'CRITICAL'] as const;

/** What a file says of itself and of all its rules. */
export interface Settings {
  readonly id: string;
  readonly status: Status;
  /** What `status`, `mode` and `intutic_enforced` come to. */
  readonly enforcement: Enforcement;
  readonly riskTier: (typeof RISK_TIERS)[number] | undefined;
  readonly complexityTier: string | undefined;
  readonly reason: string | undefined;
  readonly scope: Scope;
  readonly tuning: Tuning;
  readonly quorum: Quorum | undefined;
}

function readId(text: string): string {
  if (/[\s,]/.test(text)) throw new Error(`"${text}" has a space or a comma, so no list could name it.`);
  return text;
}

function readRole(text: string): string {
  if (text.includes('*'))
    throw new Error(`"${text}" is a glob. Name each agent, or leave the key out to bind them all.`);
  return text.toLowerCase();
}

export function readSettings(fields: Fields, defaultId: string, baseline: boolean): Settings {
  const status =
    fields.one('status', (text) => oneOf(text, Object.keys(ENFORCEMENT_BY_STATUS) as Status[])) ?? 'VALIDATED';
  const riskTier = fields.one('risk_tier', (text) => oneOf(text, RISK_TIERS));
  const enforces = (key: string): boolean =>
    fields.one(key, (text) => oneOf(text, ['advise', 'enforce'])) === 'enforce';
  const allowedDsns = fields.list('sql_allow_dsns', readDsnPattern).map(({ value }) => value);
  const when = fields.one('when', readCondition);
  return {
    id: fields.one('id', readId) ?? defaultId,
    status,
    enforcement: enforcementOf(status, fields),
    riskTier,
    complexityTier: fields.one('complexity_tier', (text) => text.toUpperCase()),
    reason: fields.one('reason', String, textOf),
    scope: {
      roles: fields.list('roles', readRole).map(({ value }) => value),
      ...(when && { when }),
    },
    quorum: readQuorum(fields),
    tuning: {
      enforceScope: enforces('scope_paths_mode'),
      enforcePlan: enforces('plan_steps_mode'),
      highRisk: riskTier === 'HIGH' || riskTier === 'CRITICAL',
      openActions: fields.list('open_actions', (text) => oneOf(text, ACTION_TOKENS)).map(({ value }) => value),
      ...(allowedDsns.length > 0 && { allowedDsns }),
      counting: readCounting(fields),
      holdsUnreadable: !baseline,
      allowsMereUse: baseline,
    },
  };
}

function readCounting(fields: Fields): Counting | undefined {
  const problems = fields.report.problems.length;
  const per = fields.one('per', readPer);
  const window = fields.one('window', readWindow);
  const isBroken = fields.report.problems.length > problems;
  return per || window || isBroken ? { per, window, isBroken } : undefined;
}

function enforcementOf(status: Status, fields: Fields): Enforcement {
  /** Only the exact word weakens a file. As upstream, any other leaves it in force. */
  const says = (key: string, weak: string, strong: string): boolean => {
    const word = fields.one(key, (text) => text.toLowerCase());
    if (word !== undefined && word !== weak && word !== strong) {
      fields.report.warning(
        fields.all(key)[0]?.line ?? 1,
        `${key}: "${word}" is not "${weak}", so the file is enforced.`,
      );
    }
    return word === weak;
  };
  const shadow = says('mode', 'shadow', 'enforce');
  if (says('intutic_enforced', 'false', 'true')) return 'inactive';
  return shadow && ENFORCEMENT_BY_STATUS[status] === 'enforced' ? 'shadow' : ENFORCEMENT_BY_STATUS[status];
}
