import { join, sep } from 'node:path';
import { findSopsDir, isFolder } from '../../policy/sop-location.js';
import { UserError } from '../../util/errors.js';

/** An empty or blank value counts as missing. */
export const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

export function requiredVariable(name: string, fix: string): string {
  const value = variable(name);
  if (value === undefined) throw new UserError(`${name} is not set. ${fix}`);
  return value;
}

/** The default store that goes with rules in a `.intutic/sops`. */
export const storeBeside = (sopsDir: string | undefined): string | undefined =>
  sopsDir?.endsWith(join(sep, '.intutic/sops')) ? join(sopsDir, '../bridge.db') : undefined;

/** A subfolder shares the project's journal as it shares its rules, or a halt given there would miss the hook. */
const projectStore = (): string | undefined =>
  isFolder('.intutic') ? undefined : storeBeside(findSopsDir({ cwd: process.cwd() }));

export const storeLocation = (): string => variable('BRIDGE_STORE') ?? projectStore() ?? '.intutic/bridge.db';

/** The longest that a timer can wait. */
export const MAX_MS = 2 ** 31 - 1;

export function integerVariable(name: string, fallback: number, min: number, max: number): number {
  const text = variable(name) ?? String(fallback);
  if (!/^\d+$/.test(text) || Number(text) < min || Number(text) > max) {
    throw new UserError(`${name} must be a whole number from ${min} to ${max}.`);
  }
  return Number(text);
}

export function flag(name: string, fallback: boolean): boolean {
  const text = variable(name)?.toLowerCase() ?? String(fallback);
  if (text !== 'true' && text !== 'false') throw new UserError(`${name} must be true or false.`);
  return text === 'true';
}

/** The workspace of whatever names no other. */
export const ownWorkspace = (): string => variable('INTUTIC_WORKSPACE_ID') ?? 'default';

export const holdTimeoutMs = (): number => integerVariable('BRIDGE_HOLD_TIMEOUT_MS', 3_600_000, 1, MAX_MS);
