import { UserError } from '../errors.js';

/** An empty or blank value counts as missing. */
export const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

export function requiredVariable(name: string, fix: string): string {
  const value = variable(name);
  if (value === undefined) throw new UserError(`${name} is not set. ${fix}`);
  return value;
}

export const storeLocation = (): string => variable('BRIDGE_STORE') ?? '.intutic/bridge.db';
