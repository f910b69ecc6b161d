import { UserError } from '../../util/errors.js';

/** What the detectors measure against. None of them stops a call. */
export const DEFAULT_LIMITS = {
  session_usd: 10,
  session_tokens: 10_000_000,
  run_usd: 50,
  run_tokens: 50_000_000,
  sub_agents: 50,
  depth: 7,
  /** Longer than a hold waits by default, so that waiting for a person ends no session. */
  idle_minutes: 120,
};

export type DetectorLimits = Readonly<typeof DEFAULT_LIMITS>;

/** Reads `name=value` pairs. */
export function parseLimits(pairs: readonly string[]): Partial<DetectorLimits> {
  const limits: Record<string, number> = {};
  for (const pair of pairs) {
    const [, name = '', value = ''] = /^([^=]*)=?(.*)$/s.exec(pair) ?? [];
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      throw new UserError(`There is no limit "${name}". Use one of ${Object.keys(DEFAULT_LIMITS).join(', ')}.`);
    }
    if (!/^\d{1,15}(?:\.\d+)?$/.test(value) || (Number(value) === 0 && name === 'idle_minutes')) {
      throw new UserError(
        `${name} needs a positive number, as in ${name}=${DEFAULT_LIMITS[name as keyof DetectorLimits]}.`,
      );
    }
    limits[name] = Number(value);
  }
  return limits;
}
