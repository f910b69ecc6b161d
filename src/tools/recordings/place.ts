import { UserError } from '../../util/errors.js';

/** The most that is held at once: a line, a JSON value, an assembled message, or lines that run newest first. */
export const MAX_CHARACTERS = 128 * 1024 * 1024;
export const MAX_SIZE = '128 MiB';

export interface Place {
  readonly file: string;
  readonly line: number;
}

/** Never quotes the recording, which may hold secrets. */
export const faultAt = ({ file, line }: Place, fault: string): UserError => new UserError(`${file}:${line}: ${fault}`);
