import type { ASTNode } from '@marcbachmann/cel-js';
import type { StatementKind } from '../effects/sql/statement.js';
import { runningEnvironment, TIMESTAMP } from './environment.js';
import { readRegex } from './regex.js';
import { fieldsOf, isInput, isVariable, textIn, typeOf } from './syntax.js';
import { TIME_PARTS, wallClock } from './time-zones.js';

const WITH_TIMES = new Set(['==', '!=', '<', '<=', '>', '>=', '+', '-']);
const NOT_A_TIME = 'An argument is never a time. Convert it with timestamp() or duration().';

const isTime = (node: ASTNode): boolean => /^google\.protobuf\.(?:Timestamp|Duration)$/.test(typeOf(node));

const RANGES: Readonly<Record<string, readonly [number, number]>> = {
  getMonth: [0, 11],
  getDate: [1, 31],
  getDayOfMonth: [0, 30],
  getDayOfWeek: [0, 6],
  getHours: [0, 23],
};

/** Such as `now.getDayOfWeek() in [6, 7]`, which leaves Sunday out. */
function refuseImpossibleValue(one: ASTNode, other: ASTNode): void {
  const values = other.op === 'list' ? other.args : [other];
  if (one.op === 'call' && one.args[0] === 'type' && one.args[1].some(isInput) && isVariable(other, 'int'))
    throw new Error('A number in the arguments is always a double.');
  if (one.op !== 'rcall' || typeOf(one.args[1]) !== TIMESTAMP) return;
  const range = RANGES[one.args[0]];
  if (range && values.some(({ args }) => typeof args === 'bigint' && (args < range[0] || args > range[1])))
    throw new Error(`${one.args[0]}() counts from ${range[0]} to ${range[1]}.`);
}

const SQL_KINDS: readonly StatementKind[] = ['read', 'write', 'ddl', 'unbounded'];

/** Such as `"delete" in effects.sql_kinds`. */
function refuseUnknownKind(item: ASTNode, list: ASTNode): void {
  const text = textIn(item);
  if (text === undefined || !fieldsOf([list], 'effects').includes('sql_kinds')) return;
  if (!SQL_KINDS.some((kind) => kind === text))
    throw new Error(`effects.sql_kinds never has "${text}". Its values are ${SQL_KINDS.join(', ')}.`);
}

/** Throws for a part of an expression that has the right types, and yet would fail, or be false, on every call. */
export function refuseMistake(node: ASTNode): void {
  if (node.op === '==' || node.op === '!=' || node.op === 'in') {
    refuseImpossibleValue(node.args[0], node.args[1]);
    refuseImpossibleValue(node.args[1], node.args[0]);
  }
  if (node.op === 'in') refuseUnknownKind(...node.args);
  if (node.op === 'call' || node.op === 'rcall') {
    const [name] = node.args;
    const given = node.op === 'call' ? node.args[1] : node.args[2];
    const text = textIn(given.at(-1));
    if (name === 'matches' && text !== undefined) readRegex(text);
    if (Object.hasOwn(TIME_PARTS, name)) {
      if (node.op === 'rcall' && isInput(node.args[1])) throw new Error(NOT_A_TIME);
      if (text !== undefined) wallClock(new Date(0), text);
    }
    // Such as duration("1d") or timestamp("2027-01-01").
    if (node.op === 'call' && given.every(({ op }) => op === 'value'))
      runningEnvironment().evaluate(node.input.slice(node.start, node.end));
  } else if (WITH_TIMES.has(node.op)) {
    const sides = node.args as ASTNode[];
    if (sides.some(isInput) && sides.some(isTime)) throw new Error(NOT_A_TIME);
  }
}
