import { Option } from 'commander';

export const compactOption = (): Option =>
  new Option('--compact', 'also rewrite the whole store, which blocks writes until it is done');
