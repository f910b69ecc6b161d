import type { LossAccepted } from '../../journal/signing/events.js';
import type { Asked, Report } from './checks.js';

const counted = (entries: number): string => `${entries} ${entries === 1 ? 'entry' : 'entries'}`;

function signatureLines({ entries, signatures }: Report): string[] {
  if (!signatures?.newest) return [];
  const { newest, public_keys } = signatures;
  const later = entries - newest.entries - 1;
  const rest = later > 0 ? ` No checkpoint in the chain covers the last ${counted(later)} yet.` : '';
  return [
    `Signed up to entry ${newest.entries}, at ${newest.at}.${rest}`,
    ...public_keys.map((key) => `Public key: ${key}`),
  ];
}

function retentionLines({ archived, erased }: Report, { archive, file }: Asked): string[] {
  const unchecked =
    file === undefined ? 'Check those with --archive.' : 'They are not in this file, and were not checked.';
  const files = archive ? 'The archives that were given verify, and join the store.' : unchecked;
  return [
    ...(archived ? [`Archived: the first ${counted(archived)}. ${files}`] : []),
    ...(erased ? [`Erased: ${counted(erased)}, as the journal's erasure records say.`] : []),
  ];
}

export const acceptanceLines = ({ at, by, reason, losses, signature }: LossAccepted): string[] => [
  `${by.name} accepted a loss at ${at}${signature === undefined ? ', unsigned' : ''}: ${reason}`,
  ...losses.map(({ cause }) => `  ${cause}`),
];

export function summary(report: Report, asked: Asked): string[] {
  const { entries, head, problem, accepted_losses = [] } = report;
  if (problem) {
    return [
      `The journal does not verify. ${problem.message}`,
      `The chain holds for ${counted(entries)}, up to ${head}`,
    ];
  }
  return [
    `The journal verifies: ${counted(entries)}${asked.head ? ', and the kept hash is in the chain' : ''}.`,
    `Head: ${head}`,
    ...retentionLines(report, asked),
    ...signatureLines(report),
    ...accepted_losses.flatMap(acceptanceLines),
  ];
}
