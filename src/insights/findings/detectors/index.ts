import type { Detector } from '../detector.js';
import type { AnomalyType } from '../finding.js';
import { budgetBreach } from './budget-breach.js';
import { dataExfiltration } from './data-exfiltration.js';
import { goalDrift } from './goal-drift.js';
import { hallucination } from './hallucination.js';
import { loop } from './loop.js';
import { promptInjection } from './prompt-injection.js';
import { scopeViolation } from './scope-violation.js';
import { spawnBudgetBreach } from './spawn-budget-breach.js';
import { tokenWaste } from './token-waste.js';
import { toolAbuse } from './tool-abuse.js';
import { unauthorizedTool } from './unauthorized-tool.js';
import { workflowBudgetBreach } from './workflow-budget-breach.js';

const BY_TYPE = {
  TOOL_ABUSE: toolAbuse,
  TOKEN_WASTE: tokenWaste,
  LOOP_DETECTED: loop,
  UNAUTHORIZED_TOOL: unauthorizedTool,
  DATA_EXFILTRATION: dataExfiltration,
  PROMPT_INJECTION: promptInjection,
  HALLUCINATION: hallucination,
  SCOPE_VIOLATION: scopeViolation,
  BUDGET_BREACH: budgetBreach,
  SPAWN_BUDGET_BREACH: spawnBudgetBreach,
  WORKFLOW_BUDGET_BREACH: workflowBudgetBreach,
  WORKFLOW_GOAL_DRIFT: goalDrift,
} satisfies Record<AnomalyType, unknown>;

export type DetectorStates = { readonly [Type in AnomalyType]: ReturnType<(typeof BY_TYPE)[Type]['initial']> };

export const DETECTORS = Object.entries(BY_TYPE) as [AnomalyType, Detector<unknown>][];

export const initialStates = (): DetectorStates =>
  Object.fromEntries(DETECTORS.map(([type, { initial }]) => [type, initial()])) as DetectorStates;
