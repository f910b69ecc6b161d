import { existsSync, readFileSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { parsePublicKey } from '../journal/signing/signer.js';
import { UserError } from '../util/errors.js';
import { reasonOption } from './access/controls-access.js';
import { withStore } from './access/store.js';
import { printJson, say } from './terminal/output.js';
import { acceptLoss } from './verify-steps/accept-loss.js';
import { type Asked, checkExport, checkStore } from './verify-steps/checks.js';
import { summary } from './verify-steps/summary.js';

interface Options extends Asked {
  readonly acceptLoss?: boolean;
  readonly reason?: string;
  readonly json?: boolean;
}

function parseHash(text: string): string {
  const hash = text.trim().toLowerCase();
  if (/^[\da-f]{64}$/.test(hash)) return hash;
  throw new InvalidArgumentError('Give all 64 hex digits of a head hash that verify printed.');
}

function addPublicKey(text: string, earlier: readonly string[] = []): string[] {
  const key = parsePublicKey(text) ?? (existsSync(text) ? parsePublicKey(readFileSync(text, 'utf8')) : undefined);
  // Commander would quote the argument, which may be the private key.
  if (!key)
    throw new UserError('--public-key takes a key as verify prints it, or a PEM file of an Ed25519 public key.');
  return [...earlier, key];
}

async function verify(options: Options): Promise<void> {
  const { file, reason, json } = options;
  if (options.acceptLoss) return acceptLoss(reason, json);
  if (file !== undefined && options.archive) throw new UserError('--archive goes with a store, and not with --file.');
  if (reason !== undefined) throw new UserError('--reason goes with --accept-loss.');
  const report = await (file === undefined
    ? withStore((store) => checkStore(store, options), false, { quiet: true })
    : checkExport(file, options));
  if (!report.ok) process.exitCode = 1;
  if (json) await printJson(report);
  else await say(...summary(report, options));
}

export const command = new Command('verify')
  .description("Check the journal's hash chain and signatures, and print its head hash")
  .option('--head <hash>', 'a head hash kept from earlier, which must still be in the chain', parseHash)
  .option(
    '--public-key <key>',
    'accept signatures only from this key or PEM file; repeat it for more keys',
    addPublicKey,
  )
  .option('--archive <files...>', 'archives to check too, which must join each other and the store')
  .option('--file <export>', 'check an export, or - for standard input, and open no store')
  .addOption(
    new Option('--accept-loss', 'resume approvals although the journal has lost entries; needs --reason').conflicts([
      'head',
      'publicKey',
      'file',
      'archive',
    ]),
  )
  .addOption(reasonOption())
  .option('--json', 'print the result as JSON')
  .action(verify);
