// Whoever holds a file, or can write to a store, tries to pass a changed entry off as an erased one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from '@jest/globals';
import { signCheckpoint } from '../../src/journal/signing/checkpoint.js';
import { newSigningKey, Signer } from '../../src/journal/signing/signer.js';
import { signedText } from '../../src/journal/store/chain-check.js';
import { entryHash, remainsHash } from '../../src/journal/store/chain.js';
import { lastLine } from '../../src/journal/store/export.js';
import { openJournal } from '../../src/journal/store/open.js';
import { archiveBefore, by, day, eraseBy, exported } from '../journal/retention/support.js';
import { newPath, verdict } from '../journal/store/support.js';
import { cli, scratch } from '../support/cli.js';

const [owner, forger] = [new Signer(newSigningKey()), new Signer(newSigningKey())];
const TRUSTING = ['--public-key', owner.publicKey];
const keyEvent = ({ publicKey }) => ({ event: 'signing_key', at: day(14), public_key: publicKey });

/** Two verdicts and the owner's key, under the owner's checkpoint. */
async function signedStore() {
  const store = await openJournal(newPath(), { create: true });
  await store.append([verdict(), verdict({ session_id: 's2' }), keyEvent(owner)]);
  await store.append([signCheckpoint(owner, await store.head())]);
  return store;
}

function fileOf(lines) {
  const path = join(scratch(), 'journal.jsonl');
  writeFileSync(path, lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join(''));
  return path;
}

const ending = (tip) => lastLine({ tip }, []);

function following(previous, event) {
  const link = { seq: previous.seq + 1, version: 2, salt: '', body: JSON.stringify(event) };
  return { seq: link.seq, version: 2, hash: entryHash(previous.hash, link), event };
}

let header, first, changed, key, checkpoint, unsigned, signed;

beforeAll(async () => {
  const store = await signedStore();
  let second;
  [header, first, second, key, checkpoint] = (await exported(store)).map((line) => JSON.parse(line));
  await store.close();
  const { salt, ...place } = second;
  changed = { ...place, event: { ...second.event, decision: 'deny', erased: true } };
  const entries = [
    { seq: 2, hash: remainsHash(first.hash, { ...changed, salt: '', body: JSON.stringify(changed.event) }) },
  ];
  unsigned = { event: 'erasure', at: day(15), by, selector: 'text', reason: 'Forged.', entries };
  signed = { ...unsigned, ...forger.sign('erasure', signedText(unsigned)) };
});

const asArchive = (keys) => ({ ...header, archive: { earlier_keys: [], public_keys: keys } });

const FORGERIES = {
  "an unsigned record, placed before the owner's key": () => [
    ...[header, first, changed, { later: unsigned }],
    ...[key, checkpoint, ending(checkpoint)],
  ],
  'a record by a key that the first line names': () => [
    ...[asArchive([forger.publicKey]), first, changed],
    ...[key, checkpoint, { later: signed }, ending(checkpoint)],
  ],
  'a record by a key that was added at the end': () => {
    const added = following(checkpoint, keyEvent(forger));
    return [header, first, changed, key, checkpoint, added, { later: signed }, ending(added)];
  },
};

it.each(Object.keys(FORGERIES))('refuses, given the public key, %s', async (name) => {
  const { code, stdout, stderr } = await cli(['verify', '--file', fileOf(FORGERIES[name]()), '--json', ...TRUSTING]);
  expect([code, stderr, stdout]).toEqual([1, '', expect.stringContaining('"kind":"bad_signature"')]);
});

it('refuses such a record in a store too, and names its key even if no key is given', async () => {
  const env = { BRIDGE_STORE: newPath() };
  await cli(['import', fileOf(FORGERIES['a record by a key that was added at the end']())], { env });
  const named = expect.stringContaining(forger.publicKey);
  expect(await cli(['verify', ...TRUSTING], { env })).toMatchObject({ code: 1, stdout: named });
  expect(await cli(['verify'], { env })).toMatchObject({ code: 0, stdout: named });
});

it("takes the owner's erasures, and tells the auditor what is erased and what the file leaves out", async () => {
  const store = await signedStore();
  await eraseBy(store, 'session', 's2', { signer: owner });
  const { file } = await archiveBefore(store, day(15), { signer: owner });
  await store.append([signCheckpoint(owner, await store.head())]);
  const rest = fileOf(await exported(store));
  await store.close();
  const audit = (path) => cli(['verify', '--file', path, ...TRUSTING]);
  expect(await audit(rest)).toMatchObject({ code: 0, stdout: expect.stringMatching(/first 3 entries.*not in this/) });
  expect((await cli(['verify', '--file', file])).stdout).toContain('Erased: 1 entry');
});
