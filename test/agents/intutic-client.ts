import { stringifyJson } from '../../src/util/json.js';

/** Makes the requests that Intutic's clients make. The suite `intutic` runs the real one. */
export function intuticClient({ url, key }, sessionId) {
  const about = { workspaceId: 'ws_theirs', sessionId, harnessType: 'generic' };
  async function request(path, json?) {
    const reply = await fetch(`${url}/api/v1/${path}`, {
      method: json ? 'POST' : 'GET',
      headers: {
        authorization: `Bearer ${key}`,
        'x-workspace-id': about.workspaceId,
        ...(json && { 'content-type': 'application/json' }),
      },
      body: json && stringifyJson(json),
    });
    return { httpStatus: reply.status, ...(await reply.json()) };
  }
  return {
    request,
    hookGate: (toolName, toolInput) => request('hook-gate', { toolName, toolInput, ...about }),
    emit: (event, toolName, toolInput, more?) =>
      request('hook-events', { events: [{ event, toolName, toolInput, ...about, ...more }] }),
  };
}
