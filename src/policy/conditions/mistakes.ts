import type { ASTNode } from '@marcbachmann/cel-js';
import { runningEnvironment } from './environment.js';
import { readRegex } from './regex.js';
import { isInput, textIn, typeOf } from './syntax.js';
import { TIME_PARTS, wallClock } from './time-zones.js';

const WITH_TIMES = new Set(['==', '!=', '<', '<=', '>', '>=', '+', '-']);
const NOT_A_TIME = 'An argument is never a time. Convert it with timestamp() or duration().';

const isTime = (node: ASTNode): boolean => /^google\.protobuf\.(?:Timestamp|Duration)$/.test(typeOf(node));

/** Throws for a part of an expression that has the right types, and yet would fail on every call. */
export function refuseMistake(node: ASTNode): void {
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
