import { closeSync, fstatSync, openSync, readSync, type Stats, statSync } from 'node:fs';
import { endianness } from 'node:os';

// The layouts are those of https://sqlite.org/walformat.html.
const INDEX_BYTES = 32_768;
const INDEX_HEADER_BYTES = 48;
const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

/** By inode. Closing any descriptor of a `-shm` file would drop this process's locks on it, so none is ever closed. */
const indexes = new Map<string, number>();

/** What SQLite believes its WAL to hold. */
interface WalIndex {
  readonly frames: number;
  readonly pages: number;
  readonly pageSize: number;
  readonly salt: Buffer;
}

export interface FilesCheck {
  /** A sentence, if the files are no longer those that SQLite is working with. */
  readonly fault?: string;
  /** The WAL was deleted, and nothing has taken its place or changed the main file. */
  readonly isWalOrphaned?: boolean;
  /** The main file has been written since the last check. */
  readonly wasWritten?: boolean;
}

const stat = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

function bytesAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  readSync(descriptor, bytes, 0, length, position);
  return bytes;
}

function parseIndex(header: Buffer): WalIndex {
  const order = endianness();
  const size = header[`readUInt16${order}`](14);
  return {
    pageSize: size === 1 ? 65_536 : size,
    frames: header[`readUInt32${order}`](16),
    pages: header[`readUInt32${order}`](20),
    salt: header.subarray(32, 40),
  };
}

const framesCopied = (indexFile: number): number =>
  bytesAt(indexFile, 2 * INDEX_HEADER_BYTES, 4)[`readUInt32${endianness()}`](0);

const frameAt = (wal: number, { pageSize }: WalIndex, frame: number): Buffer =>
  bytesAt(wal, WAL_HEADER_BYTES + frame * (FRAME_HEADER_BYTES + pageSize), FRAME_HEADER_BYTES);

/** A write after a cut fills the gap with zeros, so what was the last frame at the check `before` is looked at too. */
function holdsItsFrames(wal: number, index: WalIndex, before: WalIndex | undefined): boolean {
  const { frames, pageSize, salt } = index;
  const hasSalt = (frame: number): boolean => frameAt(wal, index, frame).subarray(8, 16).equals(salt);
  return (
    fstatSync(wal).size >= WAL_HEADER_BYTES + frames * (FRAME_HEADER_BYTES + pageSize) &&
    bytesAt(wal, 16, 8).equals(salt) &&
    hasSalt(frames - 1) &&
    (!before?.salt.equals(salt) || before.frames === 0 || before.frames >= frames || hasSalt(before.frames - 1))
  );
}

/** A file may shrink, as when space is given back, but each page past its end must be in a frame that is not yet `copied` to it. */
function holdsEveryPage(wal: number, index: WalIndex, copied: number, fileSize: number): boolean {
  const inFile = Math.floor(fileSize / index.pageSize);
  const pages = Array.from({ length: index.frames - copied }, (_, n) =>
    frameAt(wal, index, copied + n).readUInt32BE(0),
  );
  return inFile + new Set(pages.filter((page) => page > inFile && page <= index.pages)).size >= index.pages;
}

/** SQLite goes on working with files that were deleted, replaced or cut short under it. This notices. */
export class SqliteFiles {
  #main: Stats;
  #index: WalIndex | undefined;
  /** They appear at the first read, and stay for as long as any connection is open. */
  #sides: { readonly wal: number; readonly shm: number; readonly index: number } | undefined;

  constructor(private readonly path: string) {
    this.#main = statSync(path);
  }

  get areKnown(): boolean {
    return this.#sides !== undefined;
  }

  check(): FilesCheck {
    const { path } = this;
    const before = this.#main;
    const main = stat(path);
    if (main?.ino !== before.ino) return { fault: `${path} was deleted or replaced while in use.` };
    this.#main = main;
    const hasShrunk = main.size < before.size;

    const [wal, shm] = [stat(`${path}-wal`), stat(`${path}-shm`)];
    if (wal && shm && shm.size > 0) this.#sides ??= { wal: wal.ino, shm: shm.ino, index: this.#openIndex(shm) };
    if (!this.#sides) return {};
    const wasWritten = main.mtimeMs !== before.mtimeMs || main.size !== before.size;
    if (wal?.ino !== this.#sides.wal) {
      const isWalOrphaned = !wal && !hasShrunk && (!shm || (shm.ino === this.#sides.shm && shm.size >= INDEX_BYTES));
      return { fault: `${path}-wal was deleted or replaced while in use.`, isWalOrphaned };
    }
    if (shm?.ino !== this.#sides.shm) return { fault: `${path}-shm was deleted or replaced while in use.` };
    if (shm.size < INDEX_BYTES) return { fault: `${path}-shm was cut short while in use.` };
    return { fault: this.#faultInContent(this.#sides.index, hasShrunk), wasWritten };
  }

  #openIndex({ dev, ino }: Stats): number {
    const key = `${dev}:${ino}`;
    if (!indexes.has(key)) indexes.set(key, openSync(`${this.path}-shm`, 'r'));
    return indexes.get(key)!;
  }

  #faultInContent(indexFile: number, hasShrunk: boolean): string | undefined {
    const { path } = this;
    const header = bytesAt(indexFile, 0, INDEX_HEADER_BYTES);
    const index = parseIndex(header);
    if (index.frames === 0 && !hasShrunk) return undefined;
    // Until its first write, a WAL's index knows nothing of the file, and SQLite's own errors must do.
    if (index.pageSize === 0) return undefined;
    let fault: string | undefined;
    const wal = openSync(`${path}-wal`, 'r');
    try {
      if (index.frames > 0 && !holdsItsFrames(wal, index, this.#index)) fault = `${path}-wal`;
      else if (hasShrunk && !holdsEveryPage(wal, index, framesCopied(indexFile), statSync(path).size)) fault = path;
    } finally {
      closeSync(wal);
    }
    if (!fault) return void (this.#index = index);
    // If another process wrote meanwhile, the files were read at different moments.
    const isSteady = header.equals(bytesAt(indexFile, 0, INDEX_HEADER_BYTES));
    return isSteady
      ? `${fault} was cut short or overwritten while in use.`
      : this.#faultInContent(indexFile, hasShrunk);
  }
}
