import type { Report } from './report.js';

export type Row = Partial<Record<string, string | number | null>>;

export interface Section {
  readonly name: string;
  readonly title: string;
  readonly rows: readonly Row[];
}

/** A report's sums as flat tables. */
export const sectionsOf = ({ decisions, observed, rules, incidents, trust, spend, tokens }: Report): Section[] => [
  { name: 'decisions', title: 'Decisions', rows: [{ ...decisions, observed }] },
  { name: 'rules', title: 'Rules', rows: rules },
  { name: 'incidents', title: 'Incidents', rows: incidents.map((row) => ({ ...row })) },
  { name: 'trust', title: 'Trust, as it stands now', rows: trust },
  {
    name: 'members',
    title: 'Spend by member',
    rows: spend.by_member.map(({ name, ...row }) => ({ member: name, ...row })),
  },
  {
    name: 'models',
    title: 'Spend by model',
    rows: spend.by_model.map(({ name, ...row }) => ({ model: name, ...row })),
  },
  { name: 'tokens', title: 'Tokens in TrueForge, which gives no cost', rows: tokens.map((row) => ({ ...row })) },
];
