import type { SyntaxNode } from 'unbash';
import { type Command, setOf } from './reading.js';

const SETTERS = setOf('export declare typeset local readonly read mapfile readarray getopts let hash enable');

/** Whether a builtin can set a variable or rebind a name, even though no assignment is written. */
export const commandRedefines = ({ program, args }: Command): boolean =>
  SETTERS.has(program) || (program === 'printf' && args[0]?.text.startsWith('-v') === true);

/** Whether a node can define a function, set a variable such as `PATH` or run a variable's value, with no command. */
export function mayRedefine(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'Function':
    case 'Coproc':
      return true;
    case 'For':
    case 'Select':
      return /[A-Z]/.test(node.name.text);
    // Arithmetic can assign, and it runs the substitutions in a variable's value.
    case 'ArithmeticWord':
      return !/^\d+$/.test(node.value);
    case 'TestUnary':
    case 'TestBinary':
      return /^-(?:v|eq|ne|[lg][te])$/.test(node.operator);
    case 'ParameterExpansion':
      return node.index !== undefined || node.prefix === '!' || /^(?::?=|@|:)$/.test(node.operation?.operator ?? '');
    default:
      return false;
  }
}
