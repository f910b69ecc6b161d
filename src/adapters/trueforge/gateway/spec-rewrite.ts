import { z } from 'zod';
import { pauseEveryTool } from '../selectors.js';
import { GatewayError } from './errors.js';
import { isJsonObject, type JsonObject } from './json.js';

const SERVERS = z.object({
  mcp_servers: z.array(z.object({ require_approval_for_tools: z.array(z.string()).nullish() })).nullish(),
});

/** Makes every tool pause in the spec that the fields lead to. A body with no spec there stays as it is. */
export function rewriteSpec(holder: JsonObject, [field, ...deeper]: readonly string[]): JsonObject {
  if (field === undefined) {
    const { error } = SERVERS.safeParse(holder);
    if (error) throw new GatewayError(400, z.prettifyError(error));
    // The original, which has the fields that the schema leaves out.
    return pauseEveryTool(holder as z.output<typeof SERVERS>);
  }
  const inner = holder[field];
  if (inner === undefined || inner === null) return holder;
  if (!isJsonObject(inner)) throw new GatewayError(400, `"${field}" must be an object.`);
  return { ...holder, [field]: rewriteSpec(inner, deeper) };
}
