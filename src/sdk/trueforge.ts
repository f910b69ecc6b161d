export { resumeTurn, runTurn } from './trueforge/driver.js';
export {
  intuticApprovalResponder,
  type IntuticApprovalResponderOptions,
  type TrueforgeApprovalDecision,
  type TrueforgeApprovalRequest,
  type TrueforgeUserToolApprovalItem,
} from './trueforge/responder.js';
export type {
  EmbeddedSession,
  EmbeddedTurn,
  Question,
  Reply,
  ResumeTurnOptions,
  RunTurnOptions,
  SignIn,
  TurnOutcome,
} from './trueforge/types.js';
