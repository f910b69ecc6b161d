import type { Command } from 'commander';
import type { Caller } from '../../core/call.js';

export type Who = Partial<Pick<Caller, 'agent' | 'user' | 'groups'>>;

const namesIn = (text: string): string[] => text.split(',').flatMap((name) => name.trim() || []);

/** Adds `--user` and `--groups`, for calls that do not say whose they are. */
export const withUser = (command: Command): Command =>
  command
    .option('--user <name>', 'the person whom the agent works for; by default not known')
    .option('--groups <names>', "that person's groups, with commas between; '' means none", namesIn);
