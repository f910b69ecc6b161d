import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { firstValueFrom } from 'rxjs';
import { z } from 'zod';
import type { Admin } from '../../tools/doctor/admin.js';
import { checkClients } from '../../tools/doctor/client-answers.js';
import { checkDirectTurns } from '../../tools/doctor/direct-turns.js';
import { gatewayInUseSince } from '../../tools/doctor/gateway-use.js';
import { inventoryOf, unknownNames } from '../../tools/doctor/unknown-names.js';
import type { Survey, SurveyOptions } from '../../tools/doctor/survey.js';
import { messageOf } from '../../util/errors.js';
import type { ControlPlane } from '../../integrations/intutic/client.js';
import type { RemoteRules } from '../../integrations/intutic/wire.js';
import type { JournalReader } from '../../journal/journal.js';
import { isPostgres } from '../../journal/store/location.js';
import { lossMessage } from '../../journal/loss.js';
import { NoJournal, openJournal } from '../../journal/store/open.js';
import { compilePolicy } from '../../policy/compile.js';
import { loadSops, type Sop } from '../../policy/sop-folder.js';
import { counted, placeOf, shortPath } from '../terminal/text.js';
import { jsonOf, within } from '../../util/http/body.js';
import { httpClient } from '../../util/http/client.js';
import { openLoss } from '../../service/integrity/find-loss.js';
import { openStore } from '../../service/integrity/open-store.js';
import { checkpointFiles } from '../../service/settings/checkpoint-files.js';
import { signingKey } from '../../service/settings/signing-key.js';
import { announcedBy } from '../../service/settings/local-address.js';
import { WATCHER_OFF } from '../../service/features/unless-sign-in.js';
import type { RunSettings, ServiceSettings } from '../../service/settings/run-settings.js';
import { sopsDir } from '../options/sops-option.js';
import { serviceToken } from '../../service/settings/token.js';

const READYZ = z.object({ problems: z.array(z.string()) });
const READYZ_TIMEOUT_MS = 5000;
const MAX_READYZ_BYTES = 2 ** 20;

export interface Check {
  readonly name:
    | 'trueforge'
    | 'watcher'
    | 'mcp'
    | 'serve'
    | 'intutic'
    | 'rules'
    | 'names'
    | 'approvers'
    | 'store'
    | 'signing'
    | 'clients'
    | 'gateway'
    | 'hook'
    | 'connection'
    | 'library'
    | 'proxy';
  readonly status: 'ok' | 'warning' | 'failed' | 'skipped';
  readonly detail: string;
}

export async function attempt(name: Check['name'], check: () => string | Promise<string>): Promise<Check> {
  try {
    return { name, status: 'ok', detail: await check() };
  } catch (error) {
    return { name, status: 'failed', detail: messageOf(error) };
  }
}

function checkRules(sops: string | undefined, remote: RemoteRules | undefined, settings: ServiceSettings): string {
  const local = !settings.controlPlane;
  const hookGate = !local && settings.useHookGate;
  const dir = sopsDir(sops);
  const folder = loadSops(dir);
  const policy = compilePolicy({ local: folder, remote: remote?.rules, baseline: true });
  const [fault, ...more] = [
    ...folder.problems.filter(({ severity }) => severity === 'error').map((at) => `${placeOf(at)}: ${at.message}`),
    ...(remote?.problems ?? []),
    ...policy.problems,
  ];
  if (fault) throw new Error(more.length > 0 ? `${fault} And ${more.length} more: see "policy check".` : fault);
  if (!local && !remote) throw new Error("No call is judged until Intutic's rules can be fetched.");

  const enforced = policy.rules.filter(({ shadow }) => !shadow);
  if (enforced.length === 0 && !hookGate)
    throw new Error('No rule is enforced. Add one to the workspace or to .intutic/sops.');
  const builtIn = enforced.filter(({ baseline }) => baseline).length;
  const own = enforced.filter(({ file, baseline }) => file !== null && !baseline).length;
  const hosted = local ? '' : `${enforced.length - builtIn - own} from Intutic, `;
  const ownRules = dir ? `${own} from ${shortPath(dir)}` : 'no rules folder';
  return `${counted(enforced.length, 'rule')} enforced: ${builtIn} built in, ${hosted}${ownRules}${hookGate ? '; then the hook gate' : ''}.`;
}

/** Throws unless the file can be written, or made. */
function checkWritable(file: string): void {
  let path = file;
  while (!existsSync(path)) path = dirname(path);
  try {
    if (path !== file && !statSync(path).isDirectory()) throw new Error('not a folder');
    accessSync(path, constants.W_OK);
  } catch (cause) {
    throw new Error(`Cannot write ${file}. Set BRIDGE_STORE to a file that this user may write.`, { cause });
  }
}

/** Makes no store where there is none. */
async function checkStore(location: string): Promise<string> {
  const isFile = !isPostgres(location);
  if (isFile) checkWritable(resolve(location));
  // With no file to keep it beside, this only checks that the token is set.
  else serviceToken();
  const name = isFile ? shortPath(resolve(location)) : 'PostgreSQL';
  try {
    const store = await openStore(location, { create: false });
    const [head, loss] = await Promise.all([store.head(), openLoss(store, checkpointFiles())]).finally(() =>
      store.close(),
    );
    if (loss !== undefined) throw new Error(lossMessage(loss));
    return `${name} opens, and ${head ? `its newest entry is number ${head.seq}` : 'is empty'}.`;
  } catch (error) {
    if (error instanceof NoJournal) return `${name} has no journal yet. The first verdict makes one.`;
    throw error;
  }
}

/** Shown only if the key is not valid. A service makes one if there is none. */
function signingChecks(): Check[] {
  try {
    signingKey({ create: false });
    return [];
  } catch (error) {
    return [{ name: 'signing', status: 'failed', detail: messageOf(error) }];
  }
}

async function checkIntutic(controlPlane: ControlPlane | undefined): Promise<[Check, RemoteRules?]> {
  if (!controlPlane) return [{ name: 'intutic', status: 'skipped', detail: 'Not used, so only local rules apply.' }];
  let remote: RemoteRules | undefined;
  const check = await attempt('intutic', async () => {
    remote = await firstValueFrom(controlPlane.rules());
    return `Accepts the key for workspace ${controlPlane.workspaceId}.`;
  });
  return [check, remote];
}

/** The bridge's own side: what `run` needs in order to judge anything. */
export async function bridgeChecks(settings: ServiceSettings, sops: string | undefined): Promise<Check[]> {
  const [intutic, remote] = await checkIntutic(settings.controlPlane);
  return [
    intutic,
    await attempt('rules', () => checkRules(sops, remote, settings)),
    await attempt('store', () => checkStore(settings.store)),
    ...signingChecks(),
  ];
}

/** Gives nothing if the journal does not open. The store's own check says why. */
async function fromJournal<T>(location: string, read: (journal: JournalReader) => Promise<T>): Promise<T | undefined> {
  const store = await openJournal(location, { create: false }).catch(() => undefined);
  return store && read(store).finally(() => store.close());
}

export const usesGateway = async (location: string): Promise<boolean> =>
  (await fromJournal(location, gatewayInUseSince)) !== undefined;

export async function clientsCheck(location: string, since: Date): Promise<Check> {
  const check = await fromJournal(location, (journal) => attempt('clients', () => checkClients(journal, since)));
  return check ?? { name: 'clients', status: 'skipped', detail: 'There is no journal to show who answers pauses.' };
}

export async function gatewayCheck(location: string, since: Date, admin: Admin, survey: Survey): Promise<Check> {
  const skipped = (detail: string): Check => ({ name: 'gateway', status: 'skipped', detail });
  const check = await fromJournal(location, async (journal) => {
    const firstUse = await gatewayInUseSince(journal);
    if (!firstUse) return skipped('The journal shows no client of one in the last week.');
    if (survey.sessions.length === 0) return skipped('It is in use, but no session was read, so no turn was checked.');
    return attempt('gateway', () =>
      checkDirectTurns(survey.sessions, admin, journal, firstUse > since ? firstUse : since),
    );
  }).catch((error: unknown): Check => ({ name: 'gateway', status: 'failed', detail: messageOf(error) }));
  return check ?? skipped('Only its journal shows which turns came through it.');
}

/** A warning for each name in the local rules that the server does not have. It may be another harness's, so none fails. */
export async function nameChecks(admin: Admin, survey: Survey, sops: string | undefined): Promise<Check[]> {
  const check = (status: Check['status'], detail: string): Check => ({ name: 'names', status, detail });
  if (survey.failures.some(({ subject }) => subject === 'server')) return [];
  let local: readonly Sop[];
  try {
    local = loadSops(sopsDir(sops)).sops;
  } catch {
    // The check of the rules says why.
    return [];
  }
  if (local.length === 0) return [];
  const warnings = unknownNames(local, await inventoryOf(admin, survey)).map(({ file, line, message }) =>
    check('warning', `${line === undefined ? shortPath(file) : placeOf({ file, line })}: ${message}`),
  );
  return warnings.length > 0 ? warnings : [check('ok', 'Every tool and agent that the rules name exists.')];
}

export function trueforgeCheck({ failures, agents, sessions }: Survey, url: string): Check {
  const failure = failures.find(({ subject }) => subject === 'server');
  if (failure) return { name: 'trueforge', status: 'failed', detail: failure.why };
  const seen = `${counted(agents.length, 'saved agent')} and ${counted(sessions.length, 'recent session')}`;
  return { name: 'trueforge', status: 'ok', detail: `${url} answers. Read ${seen}.` };
}

async function checkReady(url: string): Promise<string> {
  const exchange = httpClient()(`${url}/readyz`, {});
  const { problems } = READYZ.parse(await within(READYZ_TIMEOUT_MS, exchange, jsonOf(exchange, MAX_READYZ_BYTES)));
  if (problems.length > 0) throw new Error(`It runs at ${url}, and is not ready. ${problems.join(' ')}`);
  return `It runs at ${url}, and is ready.`;
}

/** Said only when a `serve` on this machine uses the same SQLite store. */
export const serveCheck = (): Promise<Check[]> =>
  Promise.all(announcedBy('serve').map((url) => attempt('serve', () => checkReady(url))));

/** Said only when `serve` would run with no watcher. */
export function watcherCheck({ failures }: Survey, { trueforge }: RunSettings): Check[] {
  const isOff = trueforge.apiKey === undefined && failures.some(({ unauthorized }) => unauthorized);
  return isOff ? [{ name: 'watcher', status: 'skipped', detail: WATCHER_OFF }] : [];
}

export function mcpGatewayCheck({ failures, mcpGateway }: Survey): Check[] {
  const name = 'mcp';
  const failure = failures.find(({ subject }) => subject === 'mcp');
  if (failure) return [{ name, status: 'failed', detail: failure.why }];
  return mcpGateway ? [{ name, status: 'ok', detail: `${mcpGateway.url} answers, and accepts the key.` }] : [];
}

export function proxyCheck(
  { failures, proxy }: Pick<Survey, 'failures' | 'proxy'>,
  { virtualKey }: Pick<SurveyOptions, 'virtualKey'>,
): Check {
  const check = (status: Check['status'], detail: string): Check => ({ name: 'proxy', status, detail });
  const failure = failures.find(({ subject }) => subject === 'proxy');
  if (failure) return check('failed', failure.why);
  if (!proxy) return check('skipped', 'None is named by --proxy or BRIDGE_PROXY_URL.');
  if (virtualKey && proxy.accepts !== 'virtual_key')
    return check('failed', `${proxy.url} does not accept BRIDGE_PROXY_KEY.`);
  const takes = {
    own_key: "passes each provider's own key on",
    virtual_key: 'accepts the key',
    nothing: 'needs a virtual key',
  };
  return check('ok', `${proxy.url} answers, and ${takes[proxy.accepts]}.`);
}
