import { controlsFold, undecidedHolds } from '../../core/holds/controls.js';
import { keyringFold } from '../../core/keys/keyring.js';
import type { Fold } from '../../journal/fold.js';
import { NoJournal } from '../../journal/store/open.js';
import { loadSops } from '../../policy/sop-folder.js';
import { signInSettings } from '../../service/settings/sign-in-settings.js';
import { unapprovable, unknownGroups } from '../../tools/doctor/approvers.js';
import { readState } from '../access/store.js';
import { sopsDir } from '../options/sops-option.js';
import { shortPath } from '../terminal/text.js';
import type { Check } from './checks.js';

const stateOf = <State>(fold: Fold<State>): Promise<State> =>
  readState(fold).catch((error: unknown) => {
    if (error instanceof NoJournal) return fold.initial();
    throw error;
  });

async function check(sopsOption: string | undefined): Promise<Check[]> {
  const result = (status: Check['status'], detail: string): Check => ({ name: 'approvers', status, detail });
  const { sops } = loadSops(sopsDir(sopsOption));
  const holds = undecidedHolds(await stateOf(controlsFold), Date.now());
  if (!sops.some(({ quorum }) => quorum) && !holds.some(({ verdict }) => verdict.quorums)) return [];
  const keyring = await stateOf(keyringFold);
  const problems = unapprovable(sops, holds, keyring);
  if (problems.length === 0) return [result('ok', 'Enough people have keys for every rule that names its approvers.')];

  const signInGroups = signInSettings()?.roles.flatMap(([role, groups]) => (role === 'read' ? [] : groups)) ?? [];
  if (signInGroups.length > 0) {
    const unknown = unknownGroups(sops, keyring, signInGroups);
    return unknown.length > 0
      ? unknown.map(({ subject, message }) => result('warning', `${shortPath(subject)}: ${message}`))
      : [result('skipped', 'Approvers sign in, and only the identity provider knows who is in which group.')];
  }
  const fix = 'Add one with "trueforge-bridge keys create NAME --role approve --group GROUP".';
  return problems.map(({ subject, message }) => result('failed', `${shortPath(subject)}: ${message} ${fix}`));
}

/** None, if no rule names its approvers. Rules or a store that cannot be read are reported by their own checks. */
export const approverChecks = (sopsOption: string | undefined): Promise<Check[]> => check(sopsOption).catch(() => []);
