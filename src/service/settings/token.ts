import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, UserError } from '../../util/errors.js';
import { headerWordOf } from '../../util/http/settings.js';
import { isPostgres } from '../../journal/store/location.js';
import { newSecret } from '../../core/keys/issue.js';
import { storeLocation, variable } from './environment.js';

/** The path of a file that is kept beside the store, if that is a SQLite file. */
export function besideStore(suffix: string): string | undefined {
  const location = storeLocation();
  return isPostgres(location) ? undefined : `${resolve(location)}.${suffix}`;
}

export function secretIn(name: string): string | undefined {
  const text = variable(name);
  return text && headerWordOf(name, text);
}

/** No message quotes the token, nor a path that came from a variable, where a token may have been pasted instead. */
export function tokenIn(file: string, name = file, fix = 'Mend it, or set BRIDGE_TOKEN.'): string {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new UserError(`The token in ${name} cannot be read (${(error as NodeJS.ErrnoException).code}). ${fix}`);
  }
  return headerWordOf(`The token in ${name}`, text);
}

/** Keeps a secret, unless the file exists. A link appears whole or not at all, so processes that start together end up with one. */
export function writeOnce(file: string, secret: string): void {
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    writeFileSync(draft, `${secret}\n`, { mode: 0o600, flush: true });
    linkSync(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** It has a named key's form, so that it is masked like one and never passed to a provider. */
function generateInto(file: string): void {
  try {
    if (!existsSync(file)) writeOnce(file, newSecret('approve'));
    chmodSync(file, 0o600);
  } catch (error) {
    throw new UserError(`Cannot write a token to ${file}. Set BRIDGE_TOKEN, or mend this: ${messageOf(error)}`);
  }
}

/** The token that the API asks for: BRIDGE_TOKEN, or else one that is generated once and kept beside the store. */
export function serviceToken(): string {
  const given = secretIn('BRIDGE_TOKEN');
  if (given) return given;
  const file = besideStore('token');
  if (!file) {
    throw new UserError('BRIDGE_TOKEN is required with PostgreSQL. Set it to one long random value for all replicas.');
  }
  generateInto(file);
  return tokenIn(file);
}
