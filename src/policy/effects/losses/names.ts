/** What a call can lose, as `review_losses` names it, with what the agent is told. */
export const LOSSES = {
  uncommitted: 'discard changes that are in no commit',
  history: 'drop commits, branches or tags',
  files: 'delete files that no build makes again',
  database: 'drop or empty a database or a table',
  resources: 'delete infrastructure or the data that it stores',
  unknown: 'run a command that is known only at run time',
} as const;

export type Loss = keyof typeof LOSSES;
