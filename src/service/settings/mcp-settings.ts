import { readServers, type ServerConfig } from '../../adapters/mcp/config.js';
import type { McpSettings } from '../../adapters/mcp/server.js';
import { integerVariable, MAX_MS } from './environment.js';

export const mcpSettings = (): McpSettings => ({
  // The official clients give up on a call after 60 s.
  holdWaitMs: integerVariable('BRIDGE_MCP_HOLD_WAIT_MS', 50_000, 0, MAX_MS),
  maxBytes: integerVariable('BRIDGE_MCP_MAX_BYTES', 16 * 2 ** 20, 1024, 256 * 2 ** 20),
  recheckMs: integerVariable('BRIDGE_MCP_RECHECK_MS', 5000, 0, MAX_MS),
  sessionIdleMs: integerVariable('BRIDGE_MCP_SESSION_IDLE_MS', 4 * 3_600_000, 1, MAX_MS),
});

export const mcpServersIn = (file: string): Map<string, ServerConfig> => readServers(file, process.env);
