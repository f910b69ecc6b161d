import { type Logger, pino } from 'pino';
import { stringifyJson } from '../../util/json.js';

/** Lines that cannot be written wait in memory up to this much, and later ones are dropped. */
const MAX_UNWRITTEN_BYTES = 16 * 2 ** 20;

/** The daemon's log. The journal is the record, so a log on a full disk is no reason to stop governing. */
export const stdoutLog = (): Logger => logTo(1, 'info');

/** For a command whose stdout carries a protocol. */
export const stderrLog = (): Logger => logTo(2, 'warn');

function logTo(dest: number, level: string): Logger {
  const stdout = pino.destination({ dest, sync: true, maxLength: MAX_UNWRITTEN_BYTES });
  stdout.on('error', () => undefined);
  // Only a write tries the waiting lines again, and once there is no room, only an empty one is taken.
  stdout.on('drop', () => stdout.write(''));
  const log = pino(
    { level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    stdout,
  );
  // Pino's own writer would put a long number in quotes.
  return Object.assign(log, { [pino.symbols.stringifySym]: (value: unknown) => stringifyJson(value) });
}
