import { z } from 'zod';
import { isObject } from '../../../policy/call.js';
import { pauseEveryTool } from '../selectors.js';
import { GatewayError } from './errors.js';
import { checked, type JsonObject } from './json.js';

const SERVERS = z.object({
  mcp_servers: z.array(z.object({ require_approval_for_tools: z.array(z.string()).nullish() })).nullish(),
});

/** Makes every tool pause in the spec that the fields lead to. A body with no spec there stays as it is. */
export function rewriteSpec(holder: JsonObject, [field, ...deeper]: readonly string[]): JsonObject {
  if (field === undefined) {
    checked(SERVERS, holder);
    // The original, which has the fields that the schema leaves out.
    return pauseEveryTool(holder as z.output<typeof SERVERS>);
  }
  const inner = holder[field];
  if (inner === undefined || inner === null) return holder;
  if (!isObject(inner)) throw new GatewayError(400, `"${field}" must be an object.`);
  return { ...holder, [field]: rewriteSpec(inner, deeper) };
}
