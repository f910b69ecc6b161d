import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { newSigningKey, Signer } from '../../../src/journal/signing/signer.js';
import { archive } from '../../../src/service/retention/archive.js';
import { ErasePlan } from '../../../src/service/retention/erase-plan.js';
import { erase } from '../../../src/service/retention/erase.js';
import { scratch } from '../../support/cli.js';
import { collect } from '../store/support.js';

export const by = { name: 'operator', via: 'store' };
export const day = (n) => new Date(Date.UTC(2026, 10, n)).toISOString();
const how = { by, signer: new Signer(newSigningKey()), compact: false, onProgress: () => undefined };

export const eraseBy = async (store, selector, value, options = {}) =>
  erase(store, await ErasePlan.of(store, { selector, value }, how.onProgress), {
    ...how,
    reason: 'Asked.',
    ...options,
  });

export const archiveBefore = (store, time, options = {}) =>
  archive(store, { ...how, before: new Date(time), fileFor: () => join(scratch(), 'old.jsonl'), ...options });

export const eventsIn = async (store, filter) => (await collect(store.read(filter))).map(({ event }) => event);

export const exported = async (store) => (await collect(store.export())).flat();

export const fileLines = (path) => [readFileSync(path, 'utf8').split('\n')];

/** The names of a SQLite store's files that hold the text. Run it only on a store that this process has not opened. */
export const filesHolding = (path, text) =>
  readdirSync(dirname(path), { withFileTypes: true })
    .filter((file) => file.isFile() && file.name.startsWith(basename(path)))
    .map(({ name }) => name)
    .filter((name) => readFileSync(join(dirname(path), name)).includes(text));
