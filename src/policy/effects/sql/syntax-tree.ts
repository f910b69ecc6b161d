import { isObject, type ToolInput } from '../../call.js';
import { setOf } from '../shell/reading.js';
import { parsePostgres } from './postgres-parser.js';
import {
  type Classification,
  combined,
  DDL,
  DELETE_ALL,
  DROP,
  NO_DATA,
  OPAQUE,
  READ,
  UPDATE_ALL,
  WRITE,
} from './statement.js';

const TOUCH_NO_DATA = setOf(`TransactionStmt VariableSetStmt DiscardStmt ListenStmt UnlistenStmt DeallocateStmt
  ClosePortalStmt ConstraintsSetStmt PrepareStmt DeclareCursorStmt ExplainStmt`);
/** What these hold is stored for later, and does not run now. */
const DEFINITIONS = setOf('CreateFunctionStmt RuleStmt ViewStmt');

const withoutPlaces = (node: unknown): string =>
  JSON.stringify(node, (key, value: unknown) => (key === 'location' ? undefined : value));

/** `true`, or a number other than 0, which MySQL and SQLite take for it. The tree leaves out a false or zero value. */
const TRUE_CONSTANT = /^\{"(boolval|ival)":\{"\1":/;

/** `WHERE true`, `WHERE 1` and `WHERE id = 7 OR 1 = 1` narrow nothing. */
function narrows(where: unknown): boolean {
  if (!isObject(where)) return false;
  const { A_Const: constant, A_Expr: comparison, BoolExpr: logic } = where;
  if (isObject(constant)) return !TRUE_CONSTANT.test(withoutPlaces(constant));
  if (isObject(logic) && Array.isArray(logic.args) && logic.boolop !== 'NOT_EXPR')
    return logic.boolop === 'OR_EXPR' ? logic.args.every(narrows) : logic.args.some(narrows);
  if (!isObject(comparison) || withoutPlaces(comparison.name) !== '[{"String":{"sval":"="}}]') return true;
  return withoutPlaces(comparison.lexpr) !== withoutPlaces(comparison.rexpr);
}

function meaningOf(type: string, node: ToolInput): Classification {
  switch (type) {
    case 'SelectStmt':
    case 'VariableShowStmt':
    case 'FetchStmt':
      return READ;
    case 'InsertStmt':
    case 'MergeStmt':
    case 'RefreshMatViewStmt':
    case 'NotifyStmt':
      return WRITE;
    case 'UpdateStmt':
      return narrows(node.whereClause) ? WRITE : UPDATE_ALL;
    case 'DeleteStmt':
      return narrows(node.whereClause) ? WRITE : DELETE_ALL;
    case 'TruncateStmt':
      return DELETE_ALL;
    case 'CopyStmt':
      if (node.is_program) return combined([WRITE, OPAQUE]);
      return node.is_from || node.filename !== undefined ? WRITE : READ;
    case 'DropStmt':
      return /^OBJECT_(?:TABLE|SCHEMA)$/.test(String(node.removeType)) ? DROP : DDL;
    case 'DropdbStmt':
    case 'DropOwnedStmt':
      return DROP;
    case 'intoClause':
    case 'CreateTableAsStmt':
      return combined([DDL, WRITE]);
    case 'DoStmt':
    case 'CallStmt':
    case 'ExecuteStmt':
      return OPAQUE;
    default:
      // The other hundred all define, grant or maintain something.
      return TOUCH_NO_DATA.has(type) ? NO_DATA : DDL;
  }
}

const onlyPlans = (type: string, { options = [] }: ToolInput): boolean =>
  type === 'ExplainStmt' && !JSON.stringify(options).includes('"analyze"');

/** What a statement does according to PostgreSQL's parser, or undefined if that cannot read it. */
export function bySyntaxTree(text: string): Classification | undefined {
  const tree = parsePostgres(text);
  if (tree === undefined) return undefined;
  const parts = new Set<Classification>();
  const pending = [tree as ToolInput];
  for (const parent of pending) {
    for (const type in parent) {
      if (typeof parent[type] !== 'object') continue;
      const node = parent[type] as ToolInput;
      if (onlyPlans(type, node)) parts.add(READ);
      else {
        if (/^[A-Z]\w+Stmt$|^intoClause$/.test(type)) parts.add(meaningOf(type, node));
        if (!DEFINITIONS.has(type)) pending.push(node);
      }
    }
  }
  return combined([...parts]);
}
