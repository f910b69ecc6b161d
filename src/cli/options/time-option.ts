import { type Command, InvalidArgumentError } from 'commander';
import { UserError } from '../../util/errors.js';
import { spanMs } from '../../util/span.js';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

function isoTime(text: string, edge: 'start' | 'end'): Date {
  const [, day, time, zone] = ISO_TIME.exec(text) ?? [];
  if (day === undefined) {
    throw new InvalidArgumentError(
      'Give an ISO time (2026-11-14T09:00:00Z), a UTC day (2026-11-14) or a span back from now (90s, 15m, 2h, 7d, 1w).',
    );
  }
  if (time !== undefined && zone === undefined) {
    throw new InvalidArgumentError(`It names no time zone. Add one, as in ${day}T${time}Z or ${day}T${time}+01:00.`);
  }
  // JavaScript would take 30 February for 2 March.
  if (!new Date(day).toJSON()?.startsWith(day)) return new Date(NaN);
  return new Date(`${day}T${time ?? (edge === 'start' ? '00:00' : '23:59:59.999')}${zone?.toUpperCase() ?? 'Z'}`);
}

/** Reads `--since` or `--until`. A whole day is a UTC day, as the journal's times are, and `edge` says which end. */
export function parseTime(text: string, edge: 'start' | 'end', now = Date.now()): Date {
  const trimmed = text.trim();
  const ago = spanMs(trimmed);
  const time = ago === undefined ? isoTime(trimmed, edge) : new Date(now - ago);
  if (Number.isNaN(time.getTime())) throw new InvalidArgumentError('There is no such time.');
  return time;
}

/** Adds `--since` and `--until`, and refuses them in the wrong order. */
export const withPeriod = (command: Command): Command =>
  command
    .option('--since <time>', 'from this ISO time or UTC day, or from this long ago, such as 7d', (text) =>
      parseTime(text, 'start'),
    )
    .option('--until <time>', 'up to and including this time or day', (text) => parseTime(text, 'end'))
    .hook('preAction', () => {
      const { since, until } = command.opts<{ since?: Date; until?: Date }>();
      if (since && until && since > until) throw new UserError('--since is later than --until. Swap them.');
    });
