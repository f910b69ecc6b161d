import { Command } from 'commander';
import { command as backtest } from './backtest.js';
import { command as check } from './check.js';
import { command as explain } from './explain.js';
import { command as promote } from './promote.js';
import { command as show } from './show.js';
import { command as test } from './test.js';

export const command = new Command('policy')
  .description('Check, test, explain, backtest and draft rules, with no server and no account')
  .addCommand(check)
  .addCommand(test)
  .addCommand(explain)
  .addCommand(backtest)
  .addCommand(promote)
  .addCommand(show);
