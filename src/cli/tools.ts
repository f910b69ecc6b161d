import { Command } from 'commander';
import { actorOf } from '../core/keys/keyring.js';
import { type Acceptance, acceptChange, type Pin, pinKey, pinsFold } from '../core/pins/pins.js';
import type { ToolAccepted } from '../journal/pin-events.js';
import type { List } from '../service/api/input.js';
import { variable } from '../service/settings/environment.js';
import { apiGet, apiPost } from './access/api-client.js';
import { keyHolder, notBlank } from './access/controls-access.js';
import { changeState, readState } from './access/store.js';
import { printJson, say } from './terminal/output.js';
import { printRows } from './terminal/rows.js';

const SHORT_HASH = 12;

const usesApi = (): boolean => variable('BRIDGE_URL') !== undefined;

async function list({ server, json }: { server?: string; json?: boolean }): Promise<void> {
  const all = usesApi() ? (await apiGet<List<Pin>>('/tools')).data : Object.values(await readState(pinsFold));
  const pins = all.filter((pin) => server === undefined || pin.server === server);
  await printRows(pins, {
    json,
    empty: 'No tool is pinned.',
    head: ['SERVER', 'TOOL', 'PINNED', 'CHANGED'],
    cells: (pin) => [pin.server, pin.tool, pin.pinned_at, pin.change?.at],
  });
  for (const pin of json ? [] : pins) {
    const { change } = pin;
    if (!change) continue;
    await say(
      '',
      `${pinKey(pin)} has changed, to the version ${change.hash.slice(0, SHORT_HASH)}:`,
      ...change.difference,
    );
  }
  if (!json && pins.some(({ change }) => change)) {
    await say('', 'To accept a change, run "trueforge-bridge tools accept SERVER TOOL --hash VERSION".');
  }
}

async function acceptInStore(asked: Omit<Acceptance, 'by'>): Promise<ToolAccepted> {
  const holder = await keyHolder();
  let accepted!: ToolAccepted;
  await changeState(pinsFold, { create: false }, (pins, { at, by }) => [
    (accepted = acceptChange(pins, { ...asked, by: holder ? actorOf(holder) : by }, at)),
  ]);
  return accepted;
}

async function accept(server: string, tool: string, { hash, json }: { hash?: string; json?: boolean }): Promise<void> {
  const asked = { server, tool, hash };
  const accepted = await (usesApi() ? apiPost<ToolAccepted>('/tools/accept', asked) : acceptInStore(asked));
  if (json) return printJson(accepted);
  await say(
    `Accepted the version ${accepted.hash.slice(0, SHORT_HASH)} of ${pinKey(accepted)}. The rules alone decide on its calls again.`,
  );
}

export const command = new Command('tools').description(
  'Review MCP tools, whose definitions are pinned when they are first seen',
);

command
  .command('list')
  .description('Show each pinned tool, and how any has changed')
  .option('--server <name>', "only this server's tools", notBlank)
  .option('--json', 'print one JSON object per line')
  .action(list);

command
  .command('accept')
  .description("Accept a tool's new definition, so that it can be called again")
  .argument('<server>')
  .argument('<tool>')
  .option('--hash <version>', 'only if this is still the latest version', notBlank)
  .option('--json', 'print the journal entry')
  .action(accept);
