import { Collector, type Found } from '../found.js';
import { normalPath } from '../shell/paths.js';
import type { Word } from '../shell/reading.js';

/** Paths with `..` resolved, and the home folder as `~`. A glob stays a glob. */
export interface Paths extends Found<string> {
  /** Those of the items that are taken with all that is in them, as `cp -r` does. */
  readonly trees?: readonly string[];
}

const MAX_LENGTH = 1024;
const NOT_A_FILE = /^(?:-|\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+))?$/;
const VARIABLE = /\$(?!HOME(?:\/|$))|\{\}/;

export class PathCollector extends Collector<string> implements Paths {
  readonly trees: string[] = [];

  constructor() {
    super('paths');
  }

  /** A relative path starts from `folder`. */
  addPath({ text, computed, likely }: Word, folder: string | undefined, whole = false): void {
    if (this.isFull || NOT_A_FILE.test(text)) return;
    if (text.length > MAX_LENGTH) return this.doubt(`a path in it is over ${MAX_LENGTH} characters`);
    const written = text
      .replace(/^\$PWD(?=\/|$)/, '.')
      .replace(/^[A-Za-z]:\\.*|^\.{0,2}\\.*|^[\w.-]+\\[\w.].*/, (path) => path.replaceAll('\\', '/'));
    const start = /^[A-Za-z]:\//.test(written) ? undefined : folder;
    const path = normalPath(written, start);
    if ((computed && VARIABLE.test(written)) || (path.includes('$') && !written.includes('$'))) {
      this.doubt('a path in it is computed at run time');
      for (const guess of likely ?? []) if (!guess.includes('$')) this.addPath({ text: guess.trim() }, folder, whole);
    }
    this.add(path);
    if (whole) this.trees.push(path);
  }
}

/** What a call does to files. */
export class FileAccess {
  readonly reads = new PathCollector();
  readonly writes = new PathCollector();
  /** It changes files, and does not say which. */
  writesUnnamed = false;
}
