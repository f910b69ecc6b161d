export { resumeTurn, runTurn } from './embedded/driver.js';
export {
  intuticApprovalResponder,
  type IntuticApprovalResponderOptions,
  type TrueforgeApprovalDecision,
  type TrueforgeApprovalRequest,
  type TrueforgeUserToolApprovalItem,
} from './embedded/responder.js';
export type {
  EmbeddedSession,
  EmbeddedTurn,
  Question,
  Reply,
  ResumeTurnOptions,
  RunTurnOptions,
  SignIn,
  TurnOutcome,
} from './embedded/types.js';
