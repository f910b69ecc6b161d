export { governAgent } from './agents/govern-agent.js';
export { guardTool } from './agents/guard-tool.js';
export { intuticHooks } from './agents/hooks.js';
export type {
  GovernOptions,
  IntuticHooks,
  IntuticHooksOptions,
  MastraBeforeToolCall,
  MastraToolBeforeHookResult,
  MastraToolHookContext,
} from './agents/types.js';
