import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isObject } from '../../policy/call.js';
import { messageOf, UserError } from '../../util/errors.js';
import { parseJson } from '../../util/json.js';
import { isAuthentic } from './checkpoint.js';
import type { Checkpoint } from './events.js';

export interface Kept {
  readonly checkpoint: Checkpoint;
  /** How many losses had been accepted. A later acceptance may cover this checkpoint. */
  readonly accepted_losses: number;
  /** When the last of them was. A process that can no longer read the store waits for this. */
  readonly accepted_at?: string;
  /** What must outlast a loss: the halts in force, and the hashes of revoked keys. */
  readonly halts: { session_id?: string; agent?: string }[];
  readonly revoked_keys: string[];
  /** In the note that a process leaves when the store is lost under it. */
  readonly cause?: string;
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isTextIfAny = (value: unknown): boolean => value === undefined || isText(value);
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;
const isListOf = (value: unknown, isItem: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.every(isItem);

/** Without zod, which would take longer to load than a hook takes to judge its call. */
function isKept(value: unknown): value is Kept {
  if (!isObject(value) || !isObject(value.checkpoint)) return false;
  const { event, at, entries, head, public_key, signature } = value.checkpoint;
  return (
    event === 'checkpoint' &&
    [at, head, public_key, signature].every(isText) &&
    [entries, value.accepted_losses].every(isCount) &&
    [value.accepted_at, value.cause].every(isTextIfAny) &&
    isListOf(value.halts, (halt) => isObject(halt) && [halt.session_id, halt.agent].every(isTextIfAny)) &&
    isListOf(value.revoked_keys, isText)
  );
}

/** Undefined if the text is damaged. */
export function parseKept(text: string): Kept | undefined {
  const value = parseJson(text);
  return isKept(value) && isAuthentic(value.checkpoint) ? value : undefined;
}

export class CheckpointFileError extends UserError {}

/** A checkpoint outside the database. The file is replaced whole or not at all. */
export class CheckpointFile {
  constructor(readonly path: string) {}

  /** Undefined if there is no file. */
  read(): string | undefined {
    try {
      return readFileSync(this.path, 'utf8');
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
      throw this.#cannot('read', error);
    }
  }

  /** Puts the new text on disk, and leaves it to `commit` to give it the file's name. */
  async write(kept: Kept, commit = (rename: () => void): void | Promise<void> => rename()): Promise<void> {
    const draft = `${this.path}.${randomBytes(6).toString('hex')}`;
    const cannotWrite = (error: unknown): never => {
      throw this.#cannot('write', error);
    };
    try {
      await mkdir(dirname(draft), { recursive: true, mode: 0o700 }).catch(cannotWrite);
      await writeFile(draft, `${JSON.stringify(kept)}\n`, { mode: 0o600, flush: true }).catch(cannotWrite);
      await commit(() => {
        try {
          renameSync(draft, this.path);
        } catch (error) {
          cannotWrite(error);
        }
      });
    } finally {
      await rm(draft, { force: true }).catch(() => undefined);
    }
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }

  #cannot(verb: string, error: unknown): UserError {
    return new CheckpointFileError(
      `Cannot ${verb} the checkpoint in ${this.path}: ${messageOf(error)}. Mend that, or set BRIDGE_CHECKPOINT_FILE.`,
    );
  }
}
