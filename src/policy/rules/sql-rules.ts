import { readSql } from '../effects/sql/read-sql.js';
import type { SqlSource, StatementKind } from '../effects/sql/statement.js';
import { oneOf } from '../suggest.js';
import { cannotBeChecked, type Check, hit, miss, shortened, type Tuning } from './check.js';
import type { Facts } from './facts.js';

const REFUSALS = {
  unbounded: 'A statement may not change every row of a table. Give it a WHERE of its own',
  write: 'SQL that changes rows is not allowed',
  ddl: 'SQL that changes a schema, a permission or the server is not allowed',
} satisfies Partial<Record<StatementKind, string>>;
const KINDS = Object.keys(REFUSALS) as (keyof typeof REFUSALS)[];

export const readSqlKind = (text: string): string => oneOf(text, KINDS);

export function denySql(items: readonly string[], { holdsUnreadable }: Tuning): Check {
  // To ask for a WHERE would mislead where no write is allowed at all.
  const denied = KINDS.filter((kind) => items.includes(kind) && !(kind === 'unbounded' && items.includes('write')));
  const clear = miss(`The call executes no SQL that is ${items.join(' or ')}.`);
  return {
    effect: 'block',
    test({ effects: { sql } }) {
      for (const { text, kinds } of sql.items) {
        const kind = denied.find((one) => kinds.includes(one));
        if (kind) return hit(`${REFUSALS[kind]}: ${shortened(text)}`);
      }
      return sql.unknown === undefined || !holdsUnreadable ? clear : cannotBeChecked("The call's SQL", sql.unknown);
    },
  };
}

/** An item of `sql_allow_dsns`, as targets are spelt. */
export function readDsnPattern(text: string): string {
  const pattern = text
    .toLowerCase()
    .replace(/^postgresql:/, 'postgres:')
    .replace(/^mariadb:/, 'mysql:')
    .replace(/\/\/[^/@]*@/, '//');
  if (!/^(?:(?:postgres|mysql):\/\/.|sqlite:.|[a-z]*\*)/.test(pattern))
    throw new Error('An item must start with postgres://, mysql:// or sqlite:, as in "postgres://localhost/*".');
  return pattern;
}

const globOf = (pattern: string): RegExp =>
  new RegExp(
    `^${pattern
      .replace(/[$()+.[\\\]^{|}]/g, '\\$&')
      .replaceAll('?', '.')
      .replace(/\*+/g, '.*')}$`,
    'i',
  );

/** Intutic's guard against dropping or emptying a table anywhere but in the listed databases. */
export function sqlGuard([mode]: readonly string[], { allowedDsns = [] }: Tuning): Check {
  const globs = allowedDsns.map(globOf);
  const isListed = ({ target }: SqlSource): boolean =>
    target !== undefined && target.length <= 256 && globs.some((glob) => glob.test(target));
  const effect = mode === 'warn' ? 'warn' : 'block';
  const clear = miss('The call drops and empties nothing outside the listed databases.');
  const covers = ({ effects }: Facts): boolean =>
    effects.shell?.opaque === undefined && effects.sqlSources.every(isListed);
  return {
    effect,
    // The lists of all files add up.
    ...(globs.length > 0 && { excuses: { from: ['sql_guard'], covers } }),
    test({ effects }) {
      const unlisted = effects.sqlSources.filter((source) => !isListed(source));
      const sql =
        unlisted.length === effects.sqlSources.length ? effects.sql : readSql(unlisted, effects.shell?.opaque);
      const statement = sql.items.find(({ destructive }) => destructive);
      if (statement) {
        const where = unlisted.length === 1 && unlisted[0]?.target;
        return hit(
          `This may run only on a database that sql_allow_dsns lists, ${where ? `and ${shortened(where)} is none` : 'named by its host and name in the call'}: ${shortened(statement.text)}`,
        );
      }
      if (sql.unknown === undefined) return clear;
      return effect === 'warn'
        ? hit(`The call's SQL cannot be checked (${sql.unknown}).`)
        : cannotBeChecked("The call's SQL", sql.unknown);
    },
  };
}
