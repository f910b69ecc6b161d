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

/** The tree leaves out a false or zero value. */
const FALSE_CONSTANT = /^\{"A_Const":\{(?:"(?:boolval|ival)":\{\}|"isnull":true)\}\}$/;
/** A condition with none of these is the same for every row. */
const VARIES = /"(?:ColumnRef|ParamRef|SubLink|CurrentOfExpr)":/;

/** Whether a comparison of one thing with itself, or of two constants, holds. Undefined for any other. */
function truthOfComparison({ kind, name, lexpr, rexpr }: ToolInput): boolean | undefined {
  const operator = kind === 'AEXPR_OP' ? /"sval":"(=|<>|<=|>=|<|>)"/.exec(withoutPlaces(name))?.[1] : undefined;
  if (!operator || !isObject(lexpr) || !isObject(rexpr)) return undefined;
  if (withoutPlaces(lexpr) === withoutPlaces(rexpr)) return operator.includes('=');
  const [left, right] = [lexpr, rexpr].map(({ A_Const: constant }) =>
    isObject(constant) && isObject(constant.ival) ? Number(constant.ival.ival ?? 0) : undefined,
  );
  return left === undefined || right === undefined ? undefined : operator.includes(left < right ? '<' : '>');
}

/** `WHERE 2 > 1`, `WHERE NOT false` and `WHERE id = 7 OR 1 = 1` narrow nothing. Nor may a constant that is not worked out. */
function narrows(where: unknown, negated = false): boolean {
  if (!isObject(where)) return false;
  const { A_Const: constant, A_Expr: comparison, BoolExpr: logic } = where;
  if (isObject(constant)) return FALSE_CONSTANT.test(withoutPlaces(where)) !== negated;
  if (isObject(logic) && Array.isArray(logic.args)) {
    if (logic.boolop === 'NOT_EXPR') return narrows(logic.args[0], !negated);
    const parts = logic.args.map((part) => narrows(part, negated));
    return (logic.boolop === 'OR_EXPR') === negated ? parts.includes(true) : !parts.includes(false);
  }
  const truth = isObject(comparison) ? truthOfComparison(comparison) : undefined;
  return truth === undefined ? VARIES.test(JSON.stringify(where)) : truth === negated;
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
