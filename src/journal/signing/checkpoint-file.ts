import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { messageOf, UserError } from '../../util/errors.js';
import { parseJson } from '../../util/json.js';
import { isAuthentic } from './checkpoint.js';

const contents = z.object({
  checkpoint: z.object({
    event: z.literal('checkpoint'),
    at: z.string(),
    entries: z.int().nonnegative(),
    head: z.string(),
    public_key: z.string(),
    signature: z.string(),
  }),
  /** How many losses had been accepted. A later acceptance may cover this checkpoint. */
  accepted_losses: z.int().nonnegative(),
  /** When the last of them was. A process that can no longer read the store waits for this. */
  accepted_at: z.string().optional(),
  /** What must outlast a loss: the halts in force, and the hashes of revoked keys. */
  halts: z.array(z.object({ session_id: z.string().optional(), agent: z.string().optional() })),
  revoked_keys: z.array(z.string()),
  /** In the note that a process leaves when the store is lost under it. */
  cause: z.string().optional(),
});

export type Kept = z.infer<typeof contents>;

/** Undefined if the text is damaged. */
export function parseKept(text: string): Kept | undefined {
  const { data } = contents.safeParse(parseJson(text));
  return data && isAuthentic(data.checkpoint) ? data : undefined;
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
