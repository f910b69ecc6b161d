export { governAgent } from './mastra/govern-agent.js';
export { guardTool } from './mastra/guard-tool.js';
export { intuticHooks } from './mastra/hooks.js';
export type {
  GovernOptions,
  IntuticHooks,
  IntuticHooksOptions,
  MastraBeforeToolCall,
  MastraToolBeforeHookResult,
  MastraToolHookContext,
} from './mastra/types.js';
