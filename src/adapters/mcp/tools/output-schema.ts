import { isObject } from '../../../policy/call.js';

/** What a placeholder could fail, where the secret in its place passed. */
const TEXT_CHECKS = ['pattern', 'format', 'minLength', 'maxLength'];
const ONE_SCHEMA = ['items', 'additionalItems', 'additionalProperties', 'contains', 'then', 'else'];
const LISTS = ['items', 'prefixItems', 'allOf', 'anyOf', 'oneOf'];
const MAPS = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas'];

/**
 * Takes the checks on text out of a tool's output schema, in place, and says whether there were any. Clients fail a call
 * whose result does not fit, and a masked one might not.
 */
export function dropTextChecks(schema: unknown): boolean {
  if (!isObject(schema)) return false;
  const parts = [
    ...ONE_SCHEMA.map((key) => schema[key]),
    ...LISTS.flatMap((key) => (Array.isArray(schema[key]) ? (schema[key] as unknown[]) : [])),
    ...MAPS.flatMap((key) => (isObject(schema[key]) ? Object.values(schema[key]) : [])),
  ];
  const isLooser = parts.map(dropTextChecks).includes(true);
  // More than one of the choices may fit now.
  if (isLooser && schema.oneOf) {
    schema.anyOf ??= schema.oneOf;
    delete schema.oneOf;
  }
  const holdsText = schema.type === undefined || [schema.type].flat().includes('string');
  const checks = holdsText ? TEXT_CHECKS.filter((key) => key in schema) : [];
  for (const key of checks) delete schema[key];
  return isLooser || checks.length > 0;
}
