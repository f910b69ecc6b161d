import { hash } from 'node:crypto';
import { UserError } from '../../util/errors.js';
import type { Backend } from './backend.js';
import { entryHash, GENESIS_HASH } from './chain.js';
import { Reader } from './reader.js';
import { FORMAT_VERSION, refuseNewerFormat } from './schema.js';
import { loadCursors, type NamedSnapshot } from './snapshots.js';
import { textOf } from './stored.js';

export const EXPORT_FORMAT = 'trueforge-bridge journal';

/** Cursors are outside the chain, so the last line has a checksum of its own. */
export const checksumOf = (head: string, cursors: readonly NamedSnapshot[]): string =>
  hash('sha256', JSON.stringify([head, cursors.map(({ name, seq, state }) => [name, seq, state])]));

/**
 * The journal as lines of JSON, in batches: the format, each entry, and an ending that shows the file to be whole.
 * It checks the chain as it goes, so a backup that ends is one that can be restored.
 */
export async function* exportLines(backend: Backend): AsyncGenerator<string[]> {
  // Read first, so that none points past the last entry.
  const cursors = await loadCursors(backend);
  yield [JSON.stringify({ format: EXPORT_FORMAT, version: FORMAT_VERSION })];

  let [entries, head] = [0, GENESIS_HASH];
  for await (const { rows } of new Reader(backend).batches({})) {
    yield rows.map(({ seq, version, record }) => {
      refuseNewerFormat(version);
      const text = textOf(record);
      const body = text.slice(GENESIS_HASH.length);
      head = entryHash(head, ++entries, version, body);
      if (seq !== entries || !text.startsWith(head)) {
        throw new UserError(
          `The chain breaks at entry ${entries}, so there is no export. Run "trueforge-bridge verify".`,
        );
      }
      return `{"seq":${seq},"version":${version},"hash":"${head}","event":${body}}`;
    });
  }
  yield [JSON.stringify({ entries, head, cursors, checksum: checksumOf(head, cursors) })];
}
