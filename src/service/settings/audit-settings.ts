import { RECENT_SESSIONS, type SurveyOptions } from '../../tools/doctor/survey.js';
import { baseUrlOf } from '../../util/http/settings.js';
import { variable } from './environment.js';
import type { RunSettings } from './run-settings.js';
import { secretIn } from './token.js';

/** The virtual key is never an argument, which `ps` would show. */
export function auditedProxy(proxyOption?: string): Pick<SurveyOptions, 'proxyUrl' | 'virtualKey'> {
  const proxy = proxyOption ?? variable('BRIDGE_PROXY_URL');
  const name = proxyOption === undefined ? 'BRIDGE_PROXY_URL' : '--proxy';
  return {
    // People copy it from a client's settings, version and all.
    proxyUrl: proxy === undefined ? undefined : baseUrlOf(name, proxy).replace(/\/v1(beta)?$/, ''),
    virtualKey: secretIn('BRIDGE_PROXY_KEY'),
  };
}

function auditedMcpGateway(mcpOption?: string): Pick<SurveyOptions, 'mcpUrl' | 'mcpKey'> {
  const url = mcpOption ?? variable('BRIDGE_MCP_URL');
  if (url === undefined) return {};
  const name = mcpOption === undefined ? 'BRIDGE_MCP_URL' : '--mcp-gateway';
  return { mcpUrl: baseUrlOf(name, url).replace(/\/mcp$/, ''), mcpKey: secretIn('BRIDGE_MCP_KEY') };
}

/** What `doctor` and the daemon's own audit look at. */
export const auditSettings = (
  { sessionIds, trueforge }: RunSettings,
  proxyOption?: string,
  mcpOption?: string,
): SurveyOptions => ({
  ...auditedProxy(proxyOption),
  ...auditedMcpGateway(mcpOption),
  trueforgeUrl: trueforge.baseUrl,
  recentSessions: RECENT_SESSIONS,
  sessionIds,
});
