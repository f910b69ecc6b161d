// A long journal is checked in a process of its own, so that neither start-up nor any call waits for it.
import { constants, setPriority } from 'node:os';
import { openJournal } from '../../journal/store/open.js';
import { messageOf } from '../../util/errors.js';
import { storeLocation } from '../settings/environment.js';
import { newDamage } from './check-chain.js';

export interface ScanResult {
  readonly damage?: string;
  readonly failure?: string;
}

setPriority(constants.priority.PRIORITY_LOW);
process.on('disconnect', () => process.exit());

const result = await openJournal(storeLocation(), { create: false })
  .then(newDamage)
  .then(
    (damage): ScanResult => ({ damage }),
    (error: unknown): ScanResult => ({ failure: messageOf(error) }),
  );
process.send?.(result, () => process.exit());
