import { ungovernable } from '../failures.js';
import { type Json, objectOf, objectsOf } from '../json.js';

/** A list of tools, or a `configuration_update`'s changes to one. A namespace stands for the tools in it. */
function toolsIn(tools: unknown): Json[] {
  const { add, replace } = objectOf(tools);
  const updated = objectsOf([add, replace].flat()).map((entry) => entry.definition ?? entry);
  const listed = [...objectsOf(tools), ...objectsOf(updated)];
  return listed.flatMap((tool) => (tool.type === 'namespace' ? objectsOf(tool.tools) : [tool]));
}

/** Any item may declare tools, as `additional_tools` and `tool_search_output` do. A new conversation has `items`. */
export const declaredTools = (request: Json): Json[] =>
  [request, ...objectsOf(request.input), ...objectsOf(request.items)].flatMap(({ tools }) =>
    tools ? toolsIn(tools) : [],
  );

const isUnaskedMcp = ({ type, require_approval }: Json): boolean =>
  type === 'mcp' && (require_approval ?? 'always') !== 'always';

export function refuseUnaskedMcp(request: Json): void {
  if (declaredTools(request).some(isUnaskedMcp)) {
    throw ungovernable('an MCP server that the provider calls unasked', 'Set its require_approval to "always".');
  }
  if (objectOf(request.prompt).id && !request.tools) {
    throw ungovernable('the tools of a saved prompt', 'List the tools in the request, or send an empty list.');
  }
}
