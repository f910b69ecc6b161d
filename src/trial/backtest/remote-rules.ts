import { KINDS } from '../../policy/rules/kinds.js';
import type { Sop } from '../../policy/sop-folder.js';
import { ruleNames } from '../candidate.js';

/** How the control plane's ids start, and the stand-in for a rule that it sent with none. */
const REMOTE_FORM = /^(?:sp_|rule-\d+$)/;

const hasLocalForm = (id: string): boolean =>
  id.startsWith('sop.local.') || (id.includes('.') && KINDS.has(id.slice(id.lastIndexOf('.') + 1)));

/**
 * Tells a rule of the control plane, which stays in force, from a local rule that has since been deleted.
 * A verdict gives only the rule's id, so an id of neither form goes by whether the team has a control plane.
 */
export function remoteRuleTest(known: readonly Sop[], hasControlPlane: boolean): (ruleId: string) => boolean {
  const local = ruleNames(known);
  return (id) => !local.has(id) && !hasLocalForm(id) && (hasControlPlane || REMOTE_FORM.test(id));
}
