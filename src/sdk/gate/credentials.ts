import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isObject } from '../../policy/call.js';
import { GateError } from './errors.js';

export interface Credentials {
  readonly apiKey?: string;
  readonly workspaceId?: string;
}

/** What Intutic's login saved. A damaged file is an error, or it would switch the control plane off unnoticed. */
export function savedCredentials(): Credentials {
  const file = join(homedir(), '.intutic', 'credentials.json');
  const unusable = (cause: string): GateError =>
    new GateError(`${file} ${cause}. Mend or remove it, or set INTUTIC_API_KEY and INTUTIC_WORKSPACE_ID.`);

  let saved: unknown;
  try {
    saved = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return {};
    // The parser's own message would quote the key.
    throw unusable(code ? `cannot be read (${code})` : 'is not valid JSON');
  }
  if (!isObject(saved) || [saved.apiKey, saved.workspaceId].some((value) => typeof (value ?? '') !== 'string')) {
    throw unusable('must hold an object whose apiKey and workspaceId are strings');
  }
  return saved;
}
