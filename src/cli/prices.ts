import { Command, InvalidArgumentError } from 'commander';
import { UserError } from '../util/errors.js';
import type { Price } from '../journal/proxy-events.js';
import { ownPrice, pricesFold } from '../insights/spend/prices.js';
import { parseUsd } from './access/budget-options.js';
import { printLine } from './terminal/output.js';
import { printRows } from './terminal/rows.js';
import { changeState, readState } from './access/store.js';

interface SetOptions {
  input?: number;
  output?: number;
  request?: number;
  cacheRead?: number;
  cacheWrite?: number;
}

function parseModel(text: string): string {
  if (/^[\x21-\x7e]{1,256}$/.test(text)) return text;
  throw new InvalidArgumentError('Give the name as clients send it: one word of printable ASCII.');
}

async function set(model: string, options: SetOptions): Promise<void> {
  const { input = 0, output = 0, request, cacheRead, cacheWrite } = options;
  if (request === undefined && (options.input === undefined || options.output === undefined)) {
    throw new UserError('Give both --input and --output, or --request.');
  }
  const price: Price = { input, output, request, cache_read: cacheRead, cache_write: cacheWrite };
  await changeState(pricesFold, { create: true }, (_, { at, by }) => [{ event: 'price_set', at, model, price, by }]);
  const each = request === undefined ? '' : ` Each request costs $${request} on top.`;
  await printLine(`A million tokens of ${model} now cost $${input} in and $${output} out.${each}`);
}

async function clear(model: string): Promise<void> {
  await changeState(pricesFold, { create: false }, (prices, { at, by }) => {
    if (ownPrice(prices, model)) return [{ event: 'price_set', at, model, price: null, by }];
    throw new UserError(`No price was set for ${model}. "trueforge-bridge prices list" shows those that were.`);
  });
  await printLine(`${model} is priced by the bundled list again, if it is in it.`);
}

async function list({ json }: { json?: boolean }): Promise<void> {
  await printRows(Object.values(await readState(pricesFold)), {
    json,
    empty: 'No price has been set, so the bundled list alone applies.',
    head: ['MODEL', 'INPUT', 'OUTPUT', 'CACHE READ', 'CACHE WRITE', 'REQUEST'],
    cells: ({ model, input, output, cache_read = input, cache_write = input, request = 0 }) => [
      model,
      ...[input, output, cache_read, cache_write, request].map((usd) => `$${usd}`),
    ],
  });
}

export const command = new Command('prices').description('Price a model that the bundled list lacks or has wrong');

command
  .command('set')
  .description('Set what a million tokens cost, in US dollars')
  .argument('<model>', 'its name, as clients send it', parseModel)
  .option('--input <usd>', 'the price of a million input tokens', parseUsd)
  .option('--output <usd>', 'the price of a million output tokens, reasoning included', parseUsd)
  .option('--cache-read <usd>', 'the price of a million tokens read from the cache (default: as input)', parseUsd)
  .option('--cache-write <usd>', 'the price of a million tokens written to the cache (default: as input)', parseUsd)
  .option('--request <usd>', 'the price of each request, for a model that is not billed by the token', parseUsd)
  .action(set);

command
  .command('clear')
  .description('Use the bundled price for a model again')
  .argument('<model>', '', parseModel)
  .action(clear);

command
  .command('list')
  .description('List the prices that were set')
  .option('--json', 'print one JSON object per line')
  .action(list);
