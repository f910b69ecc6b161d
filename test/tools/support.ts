import { loadSopsOrThrow } from '../../src/policy/sop-folder.js';
import { candidateOf } from '../../src/tools/candidate.js';
import { scratch } from '../support/cli.js';

/** A candidate from the front matter of each SOP, by id. */
export function candidate(sops, options = {}) {
  const files = Object.entries(sops).map(([id, front]) => [`${id}.md`, `---\n${front}\n---\n`]);
  return candidateOf(loadSopsOrThrow(scratch(Object.fromEntries(files))).sops, { baseline: true, ...options });
}
