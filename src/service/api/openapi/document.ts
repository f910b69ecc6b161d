import { z } from 'zod';
import { type Operation, OPERATIONS } from './operations.js';

const PARAMETER = /:(\w+)/g;

const SECURITY = { person: [{ token: [] }], agent: [{ agentKey: [] }], open: [] };

function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input' });
  return rest;
}

const json = (schema: object): object => ({ 'application/json': { schema } });

function operationOf(method: string, url: string, operation: Operation): object {
  const { summary, access = 'person', query, body, answer, mediaType } = operation;
  const { properties = {}, required = [] } = query ? jsonSchemaOf(query) : {};
  const inPath = [...url.matchAll(PARAMETER)].map(([, name]) => ({ name, in: 'path', required: true }));
  const content = mediaType ? { [mediaType]: {} } : json(answer ? jsonSchemaOf(answer) : { type: 'object' });
  return {
    operationId: [method.toLowerCase(), ...url.split(/\W+/).slice(2)].join('_'),
    summary,
    security: SECURITY[access],
    parameters: [
      ...inPath.map((parameter) => ({ ...parameter, schema: { type: 'string' } })),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: 'query',
        required: required.includes(name),
        schema,
      })),
    ],
    ...(body && { requestBody: { required: true, content: json(jsonSchemaOf(body)) } }),
    responses: { 200: { description: 'Success.', content }, default: { $ref: '#/components/responses/Error' } },
  };
}

/** Describes the routes that a process serves, each given as `METHOD URL`. */
export function openApiDocument(routes: readonly string[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const [method = '', url = ''] = route.split(' ');
    const operation = operationOf(method, url, OPERATIONS[route] ?? { summary: route });
    (paths[url.replace(PARAMETER, '{$1}')] ??= {})[method.toLowerCase()] = operation;
  }
  const error = z.object({ error: z.object({ type: z.string(), message: z.string() }) });
  return {
    openapi: '3.1.0',
    info: { title: 'trueforge-bridge', version: '1' },
    paths,
    components: {
      responses: { Error: { description: 'The request was refused, or failed.', content: json(jsonSchemaOf(error)) } },
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer', description: "The service's token, or a person's key." },
        agentKey: { type: 'http', scheme: 'bearer', description: 'A key of the role agent.' },
      },
    },
  };
}
