import { Collector, type Found } from '../found.js';
import { normalPath } from '../shell/paths.js';
import type { Word } from '../shell/reading.js';

/** Paths with `..` resolved, and the home folder as `~`. A glob stays a glob. */
export interface Paths extends Found<string> {
  /** Those of the items that are taken with all that is in them, as `cp -r` does. */
  readonly trees: ReadonlySet<string>;
}

const MAX_LENGTH = 1024;
const NOT_A_FILE = /^(?:-|\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+))?$/;
const VARIABLE = /\$(?!HOME(?:\/|$))|\{\}/;

const WINDOWS = /^(?:[A-Za-z]:|\.{0,2}|~|[\w.-]+)\\/;

function usualSpelling(text: string): string {
  if (text.includes('\\') && WINDOWS.test(text)) return text.replaceAll('\\', '/');
  return text.startsWith('$PWD') ? text.replace(/^\$PWD(?=\/|$)/, '.') : text;
}

export class PathCollector extends Collector<string> implements Paths {
  readonly trees = new Set<string>();

  constructor() {
    super('paths');
  }

  /** A relative path starts from `folder`. */
  addPath({ text, computed, likely }: Word, folder: string | undefined, whole = false): void {
    if (this.isFull || NOT_A_FILE.test(text)) return;
    const written = usualSpelling(text);
    const start = /^[A-Za-z]:\//.test(written) ? undefined : folder;
    const path = normalPath(written, start);
    if ((computed && VARIABLE.test(written)) || (path.includes('$') && !written.includes('$'))) {
      this.doubt('a path in it is computed at run time');
      for (const guess of likely ?? []) if (!guess.includes('$')) this.addPath({ text: guess.trim() }, folder, whole);
    }
    if (path.length > MAX_LENGTH) this.doubt(`a path in it is over ${MAX_LENGTH} characters`);
    this.add(path.length > MAX_LENGTH ? `${path.slice(0, MAX_LENGTH / 2)}…${path.slice(-MAX_LENGTH / 2)}` : path);
    if (whole && path.length <= MAX_LENGTH) this.trees.add(path);
  }
}

/** What a call does to files. */
export class FileAccess {
  readonly reads = new PathCollector();
  readonly writes = new PathCollector();
  /** It changes files, and does not say which. */
  writesUnnamed = false;
}
