import type { Fields } from './reading/fields.js';

/** In `approvers`, the person who asked for the call. */
export const REQUESTER = 'requester';
const MOST_APPROVALS = 10;

/** Who must approve a hold. */
export interface Quorum {
  /** Groups, in lower case. With none, any approver but the requester will do. */
  readonly approvers: readonly string[];
  /** How many different people. */
  readonly approvals: number;
}

function readCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MOST_APPROVALS) return Number(text);
  throw new Error(`"${text}" is not a whole number from 1 to ${MOST_APPROVALS}.`);
}

function readGroup(text: string): string {
  if (text.includes('*'))
    throw new Error(`"${text}" is a glob. Name each group, or leave the key out to let any approve.`);
  return text.toLowerCase();
}

/** Undefined if the file sets neither key. A count that cannot be read asks for the most. */
export function readQuorum(fields: Fields): Quorum | undefined {
  const [[groups], [count]] = [fields.all('approvers'), fields.all('approvals')];
  if (!groups && !count) return undefined;
  const approvers = [...new Set(fields.list('approvers', readGroup).map(({ value }) => value))];
  const approvals = count ? (fields.one('approvals', readCount) ?? MOST_APPROVALS) : 1;
  if (groups && groups.values.length === 0) fields.report.error(groups.line, 'approvers: It has no value.');
  if (count && approvals > 1 && approvers.join() === REQUESTER)
    fields.report.error(count.line, 'approvals: The requester is one person. Add a group to approvers.');
  return { approvers, approvals };
}

/** Each of them once. */
export const distinctQuorums = (quorums: readonly Quorum[]): Quorum[] => [
  ...new Map(quorums.map((quorum) => [JSON.stringify(quorum), quorum])).values(),
];

function whoText({ approvers, approvals }: Quorum): string {
  const groups = approvers.filter((name) => name !== REQUESTER);
  const people = approvals === 1 ? 'one person' : `${approvals} people`;
  if (approvers.length === 0) return `${people} other than the requester`;
  if (groups.length === 0) return 'the requester';
  return `${people} from ${groups.join(' or ')}${groups.length < approvers.length ? ' (the requester counts too)' : ''}`;
}

/** Such as "2 people from finance, and the requester". */
export const quorumText = (quorums: readonly Quorum[]): string => quorums.map(whoText).join(', and ');
