import { Mutex } from 'async-mutex';
import { controlsFold } from '../../core/holds/controls.js';
import { keyringFold } from '../../core/keys/keyring.js';
import { type Fold, loadFold } from '../../journal/fold.js';
import type { Snapshot } from '../../journal/journal.js';
import { lossesFold } from '../../journal/loss.js';
import { signCheckpoint } from '../../journal/signing/checkpoint.js';
import { type Kept, parseKept } from '../../journal/signing/checkpoint-file.js';
import type { Checkpoint } from '../../journal/signing/events.js';
import { journalPublicKey } from '../../journal/signing/public-keys.js';
import type { Signer } from '../../journal/signing/signer.js';
import { GENESIS } from '../../journal/store/chain.js';
import type { Store } from '../../journal/store/open.js';
import type { CheckpointFiles } from '../settings/checkpoint-files.js';
import { type Loss, lossBehind, openLoss } from './find-loss.js';
import { recordLoss } from './record-loss.js';

export interface Keeping {
  readonly store: Store;
  readonly files: CheckpointFiles;
  /** Without one, losses are still looked for, and nothing is signed. */
  readonly signer: Signer | undefined;
  /** A service has its views at hand, and a command loads them. */
  readonly view?: <State>(fold: Fold<State>) => Promise<Snapshot<State>>;
  /** Brings those views up to the journal's head. */
  readonly catchUp?: () => Promise<void>;
}

/** Signs a journal's head, and keeps the newest signature outside the database. */
export class Checkpoints {
  readonly #turn = new Mutex();
  /** The file's text, as of when it was last known to agree with the journal. */
  #checked: string | undefined;
  #kept: Kept | undefined;

  constructor(private readonly keeping: Keeping) {}

  /** Journals any loss that the files tell of. */
  check(): Promise<void> {
    return this.#turn.runExclusive(async () => {
      if (await this.#check()) await this.#keep(true);
    });
  }

  /** Brings the file up to the head. Undefined if it was there already. */
  keep(): Promise<Checkpoint | undefined> {
    return this.#turn.runExclusive(() => this.#keep());
  }

  /** Also puts a checkpoint in the journal, unless one already covers entry `seq`. */
  sign(seq: number): Promise<Checkpoint | undefined> {
    const { store, signer } = this.keeping;
    return this.#turn.runExclusive(async () => {
      if (await this.#check()) await this.#keep(true);
      if (!signer) return undefined;
      await journalPublicKey(store, signer);
      await store.appendExclusively(async (reader) => {
        const later = reader.read({ afterSeq: seq - 1, events: ['checkpoint'] });
        const covering = await later[Symbol.asyncIterator]().next();
        return covering.done ? [signCheckpoint(signer, (await reader.head())!)] : [];
      });
      return this.#keep();
    });
  }

  /** For a command that otherwise only reads: it leaves a journal with a loss as it is. */
  async signIfSound(): Promise<void> {
    const { store, files, signer } = this.keeping;
    const head = await store.head();
    if (signer && head && (await openLoss(store, files)) === undefined) await this.sign(head.seq);
  }

  /** Journals damage that was found in the chain itself. */
  async record(cause: string): Promise<void> {
    await this.#turn.runExclusive(async () => {
      if (await this.#check()) await this.#keep(true);
      await recordLoss(this.keeping.store, { cause, controls: this.#kept });
    });
  }

  /** What this process knew when the store was lost under it. It reads nothing from the store. */
  async lossOf(cause: string): Promise<Loss> {
    const { seq, hash } = this.keeping.store.continuity.head ?? GENESIS;
    return { cause, entries: seq, head: hash, controls: await this.#controls() };
  }

  /** Leaves word of such a loss for the next process that opens the store. */
  async leaveNote(cause: string): Promise<void> {
    const { signer, store, files } = this.keeping;
    if (!signer) return;
    const checkpoint = signCheckpoint(signer, store.continuity.head ?? GENESIS);
    await files.lossNote.write({ checkpoint, ...(await this.#controls()), cause });
  }

  /** True if it found a loss. */
  async #check(): Promise<boolean> {
    const { store, files } = this.keeping;
    const note = files.lossNote.read();
    const text = files.newest.read();
    const losses = [
      await lossBehind(store, files.lossNote.path, note),
      text === this.#checked ? undefined : await lossBehind(store, files.newest.path, text),
    ].filter((loss) => loss !== undefined);
    for (const loss of losses) await recordLoss(store, loss);
    if (note !== undefined) await files.lossNote.remove();
    if (text !== this.#checked && text !== undefined) this.#kept = parseKept(text) ?? this.#kept;
    this.#checked = text;
    return losses.length > 0;
  }

  async #keep(hadLoss = false): Promise<Checkpoint | undefined> {
    const { store, files, signer, catchUp } = this.keeping;
    const hasLoss = (await this.#check()) || hadLoss;
    // With no key to replace it, the file would tell of this loss again after it is accepted.
    if (hasLoss && !signer) await files.newest.remove();
    if (!signer) return undefined;
    await (catchUp ? catchUp() : store.head().then((head) => store.continuity.see(head)));
    const { head } = store.continuity;
    const isKept = !hasLoss && this.#checked !== undefined && this.#kept?.checkpoint.head === head?.hash;
    if (!head || isKept) return undefined;

    const kept = { checkpoint: signCheckpoint(signer, head), ...(await this.#controls()) };
    let isReplaced = false;
    // Under the journal's lock, so that no process replaces a checkpoint which it has not checked.
    await files.newest.write(kept, (rename) =>
      store.appendExclusively(() => {
        isReplaced = files.newest.read() === this.#checked;
        if (isReplaced) rename();
        return Promise.resolve([]);
      }),
    );
    if (!isReplaced) return this.#keep();
    [this.#kept, this.#checked] = [kept, `${JSON.stringify(kept)}\n`];
    return kept.checkpoint;
  }

  async #controls(): Promise<Omit<Kept, 'checkpoint'>> {
    const { store, view = (fold) => loadFold(store, fold) } = this.keeping;
    const keys = Object.values((await view(keyringFold)).state);
    const revoked = keys.filter(({ revoked_at }) => revoked_at !== undefined).map(({ key_hash }) => key_hash);
    const { accepted } = (await view(lossesFold)).state;
    return {
      accepted_losses: accepted.length,
      accepted_at: accepted.at(-1)?.at,
      halts: (await view(controlsFold)).state.halts.map(({ session_id, agent }) => ({ session_id, agent })),
      // A key that this journal has lost altogether may come back with a backup.
      revoked_keys: [...new Set([...(this.#kept?.revoked_keys ?? []), ...revoked])],
    };
  }
}
