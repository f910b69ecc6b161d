import { Option } from 'commander';
import { findSopsDir } from '../../policy/sop-location.js';
import { variable } from '../../service/settings/environment.js';

export const sopsOption = (): Option =>
  new Option('--sops <dir>', 'the folder of rules (default: INTUTIC_SOPS_DIR, or the nearest .intutic/sops)');

export const sopsDir = (option: string | undefined): string | undefined =>
  findSopsDir({ explicit: option ?? variable('INTUTIC_SOPS_DIR'), cwd: process.cwd() });
