import { Environment } from '@marcbachmann/cel-js';
import { EFFECT_NAMES } from '../call.js';
import { readRegex } from './regex.js';
import { TIME_PARTS, wallClock } from './time-zones.js';
import { EffectLists } from './variables.js';

export const TIMESTAMP = 'google.protobuf.Timestamp';

/** The library's functions cannot be replaced, so ours go by other names, and calls to them are renamed. */
export const ownName = (name: string): string => `${name}_`;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

const matches = (text: string, pattern: string): boolean => readRegex(pattern).test(text);

/** `nameType` is the type of `server`, `agent` and `user`. */
function environmentWith(nameType: string): Environment {
  const environment = new Environment({ homogeneousAggregateLiterals: false })
    .registerType('Effects', {
      ctor: EffectLists,
      fields: Object.fromEntries(EFFECT_NAMES.map((name) => [name, 'list<string>'])),
    })
    .registerVariable('tool', 'string')
    .registerVariable('server', nameType)
    .registerVariable('agent', nameType)
    .registerVariable('user', nameType)
    .registerVariable('groups', 'list<string>')
    .registerVariable('now', TIMESTAMP)
    .registerVariable('input', 'map')
    .registerVariable('effects', 'Effects')
    .registerFunction('matches(string, string): bool', matches)
    .registerFunction(`timestamp(double): ${TIMESTAMP}`, (seconds: number) => new Date(seconds * 1000));
  // Every number in JSON is a double, so without these `input.count + 1` would fail on every call.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (a: number | bigint, b: number | bigint): number => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, mixed);
    environment.registerOperator(`int ${operator} double: double`, mixed);
  }
  return environment.registerOperator('double % double: double', ARITHMETIC['%']!);
}

let checking: Environment | undefined;
let running: Environment | undefined;

/** For finding mistakes at load. It knows that a name is text or null, so `user.email` does not pass. */
export const checkingEnvironment = (): Environment =>
  (checking ??= environmentWith('string').registerOperator('string == null', () => false));

export function runningEnvironment(): Environment {
  if (running) return running;
  running = environmentWith('dyn').registerFunction(`string.${ownName('matches')}(string): bool`, matches);
  for (const [name, partOf] of Object.entries(TIME_PARTS)) {
    const part = (time: Date, zone = '+00:00'): bigint => BigInt(partOf(wallClock(time, zone)));
    running.registerFunction(`${TIMESTAMP}.${ownName(name)}(string): int`, part);
    running.registerFunction(`${TIMESTAMP}.${ownName(name)}(): int`, part);
  }
  return running;
}
