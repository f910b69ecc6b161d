import { Command, InvalidArgumentError } from 'commander';
import { viewThatDiffers } from '../journal/rebuild.js';
import type { Store } from '../journal/store/open.js';
import type { Verification } from '../journal/store/verify.js';
import { printJson, say } from './terminal/output.js';
import { SAVED_VIEWS } from '../service/saved-views.js';
import { withStore } from './access/store.js';

function parseHash(text: string): string {
  const hash = text.trim().toLowerCase();
  if (/^[\da-f]{64}$/.test(hash)) return hash;
  throw new InvalidArgumentError('Give all 64 hex digits of a head hash that verify printed.');
}

function summary({ entries, head, problem }: Verification, keptHead: string | undefined): string[] {
  const counted = `${entries} ${entries === 1 ? 'entry' : 'entries'}`;
  if (problem)
    return [`The journal does not verify. ${problem.message}`, `The chain holds for ${counted}, up to ${head}`];
  return [`The journal verifies: ${counted}${keptHead ? ', and the kept hash is in the chain' : ''}.`, `Head: ${head}`];
}

/** Keys, halts and budgets are loaded from snapshots, so a sound chain alone would not vouch for them. */
async function check(store: Store, keptHead: string | undefined): Promise<Verification> {
  const chain = await store.verify(keptHead);
  const name = chain.ok && (await viewThatDiffers(store, SAVED_VIEWS));
  if (!name) return chain;
  const message = `The snapshot ${name} is not what the entries give. Stop every process on the store and delete that row of the table snapshots: the next start rebuilds it.`;
  return { ...chain, ok: false, problem: { kind: 'view_differs', message } };
}

async function verify({ head, json }: { head?: string; json?: boolean }): Promise<void> {
  const verification = await withStore((store) => check(store, head));
  if (!verification.ok) process.exitCode = 1;
  if (json) await printJson(verification);
  else await say(...summary(verification, head));
}

export const command = new Command('verify')
  .description("Check the journal's hash chain, and print its head hash")
  .option('--head <hash>', 'a head hash kept from earlier, which must still be in the chain', parseHash)
  .option('--json', 'one JSON object')
  .action(verify);
