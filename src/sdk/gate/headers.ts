import { setting } from './environment.js';

export interface IntuticHeadersOptions {
  readonly sessionId?: string | undefined;
  readonly workspaceId?: string | undefined;
  readonly harness?: string | undefined;
}

/** The headers that tell a model proxy whose request it is. */
export function intuticHeaders(options: IntuticHeadersOptions = {}): Record<string, string> {
  const sessionId = setting('SESSION_ID', options.sessionId);
  const workspaceId = setting('WORKSPACE_ID', options.workspaceId);
  return {
    'x-intutic-harness': options.harness || 'generic',
    ...(sessionId && { 'x-session-id': sessionId }),
    ...(workspaceId && { 'x-workspace-id': workspaceId }),
  };
}
