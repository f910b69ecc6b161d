import type { IncomingHttpHeaders } from 'node:http';
import { isLoopback } from '../../../util/loopback.js';
import { type AgentAccess, type AgentAdmission, KEY_HEADER } from '../../../core/keys/agent-access.js';

const forbidden = (message: string): AgentAdmission => ({ refusal: { status: 403, code: 'forbidden', message } });

const urlOf = (text: string): URL | undefined => (URL.canParse(text) ? new URL(text) : undefined);

const isLocal = (url: URL | undefined): boolean => !!url && isLoopback(url.hostname.replace(/^\[|\]$/g, ''));

const USUAL_HOST = /^(?:127\.0\.0\.1|localhost)(?::\d+)?$/;

/**
 * Checks `Origin` and `Host`, which the server behind the gateway never sees, and then the key. A page of another local
 * port gets no further than this, since its browser first asks for a permission that the gateway never gives.
 */
export function admit(access: AgentAccess, headers: IncomingHttpHeaders): AgentAdmission | Promise<AgentAdmission> {
  const { origin, host = '', authorization } = headers;
  if (origin !== undefined && !isLocal(urlOf(origin))) {
    return forbidden('The gateway takes no requests from the pages of other sites.');
  }
  if (
    authorization === undefined &&
    !access.requiresKey &&
    !USUAL_HOST.test(host) &&
    !isLocal(urlOf(`http://${host}`))
  ) {
    return forbidden('With no agent key, the gateway answers only under a local name, such as localhost.');
  }
  return access.admitOrLocal({ authorization, [KEY_HEADER]: headers[KEY_HEADER] });
}
