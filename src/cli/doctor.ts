import { Command, InvalidArgumentError, Option } from 'commander';
import { Admin } from '../tools/doctor/admin.js';
import { apply, type ApplyOptions } from '../tools/doctor/apply.js';
import { audit } from '../tools/doctor/audit.js';
import type { Severity } from '../tools/doctor/coverage.js';
import { plan } from '../tools/doctor/plan.js';
import { RECENT_SESSIONS, surveyor } from '../tools/doctor/survey.js';
import { UserError } from '../util/errors.js';
import { auditSettings } from '../service/settings/audit-settings.js';
import {
  bridgeChecks,
  clientsCheck,
  gatewayCheck,
  mcpGatewayCheck,
  nameChecks,
  proxyCheck,
  serveCheck,
  trueforgeCheck,
  usesGateway,
  watcherCheck,
} from './doctor-steps/checks.js';
import { checksWithoutTrueForge, connectionCheck, hookChecks } from './doctor-steps/agent-checks.js';
import { variable } from '../service/settings/environment.js';
import { approverChecks } from './doctor-steps/approver-checks.js';
import { forPeople, forPrograms } from './doctor-steps/printers.js';
import { hasIntuticAccount, runSettings } from '../service/settings/run-settings.js';
import { parseTime } from './options/time-option.js';
import { sopsOption } from './options/sops-option.js';

interface Options extends ApplyOptions {
  readonly fix?: boolean;
  readonly proxy?: string;
  readonly mcpGateway?: string;
  readonly sessions: number;
  readonly since?: Date;
  readonly local?: boolean;
  readonly sops?: string;
  readonly json?: boolean;
}

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, 1 or more.');
}

async function doctorWithoutTrueForge({ json, proxy, sops }: Options, local: boolean): Promise<void> {
  const checks = [...(await checksWithoutTrueForge(local, sops, proxy)), ...(await approverChecks(sops))];
  const failed = checks.filter(({ status }) => status === 'failed').length;
  if (failed > 0) process.exitCode = 1;
  const summary = { ok: failed === 0, blind: 0, unchecked: 0, failed, warnings: 0 };
  await (json ? forPrograms : forPeople).report(checks, { agents: [], gaps: [] }, summary);
}

async function doctor(options: Options): Promise<void> {
  if (options.force && !options.fix) throw new UserError('--force only has a meaning with --fix.');
  const local = options.local ?? !hasIntuticAccount();
  if (variable('TRUEFORGE_BASE_URL') === undefined && !options.fix) return doctorWithoutTrueForge(options, local);
  const settings = runSettings(local);
  const scope = { ...auditSettings(settings, options.proxy, options.mcpGateway), recentSessions: options.sessions };
  const print = options.json ? forPrograms : forPeople;
  const admin = new Admin(settings.trueforge);
  const takeSurvey = surveyor(admin, { ...scope, usesGateway: () => usesGateway(settings.store) });

  let survey = await takeSurvey();
  let failedChanges = 0;
  if (options.fix) {
    const changes = plan(survey, scope.virtualKey);
    if (changes.length === 0) await print.nothingToChange();
    for (const change of changes) {
      const outcome = await apply(admin, change, survey, { ...options, ...scope });
      if (outcome.status === 'failed' || outcome.status === 'deferred') failedChanges++;
      await print.change(change, outcome);
    }
    // The report is of what the server holds now, and not of what it was asked to hold.
    if (changes.length > 0 && !options.dryRun) survey = await takeSurvey();
  }

  const coverage = audit(survey);
  const since = options.since ?? parseTime('24h', 'start');
  const checks = [
    trueforgeCheck(survey, scope.trueforgeUrl),
    ...watcherCheck(survey, settings),
    ...(await serveCheck()),
    ...(await bridgeChecks(settings, options.sops)),
    await clientsCheck(settings.store, since),
    await gatewayCheck(settings.store, since, admin, survey),
    proxyCheck(survey, scope),
    ...(await connectionCheck()),
    ...(await hookChecks()),
    ...mcpGatewayCheck(survey),
    ...(await approverChecks(options.sops)),
    ...(await nameChecks(admin, survey, options.sops)),
  ];
  const count = (wanted: Severity): number => coverage.gaps.filter(({ severity }) => severity === wanted).length;
  const failed = failedChanges + checks.filter(({ status }) => status === 'failed').length;
  const ok = coverage.ok && failed === 0;
  if (!ok) process.exitCode = 1;
  const warnings = checks.filter(({ status }) => status === 'warning').length;
  await print.report(checks, coverage, { ok, blind: count('blind'), unchecked: count('unchecked'), failed, warnings });
}

export const command = new Command('doctor')
  .description('Check the set-up, and list every tool that would run without being judged')
  .option('--fix', 'make every MCP tool pause, and point TrueForge at --proxy and --mcp-gateway if they are set')
  .addOption(new Option('--dry-run', 'show what --fix would change, and change nothing').implies({ fix: true }))
  .option('--force', 'with --fix, change an agent even if that could break a session that is under way')
  .option('--proxy <url>', 'the model proxy, as TrueForge reaches it (default: BRIDGE_PROXY_URL)')
  .option('--mcp-gateway <url>', 'the MCP gateway, as TrueForge reaches it (default: BRIDGE_MCP_URL)')
  .option('--sessions <count>', 'how many of the newest sessions to read', parseCount, RECENT_SESSIONS)
  .option('--since <time>', 'look this far back for clients that bypassed the bridge (default: 24h)', (text) =>
    parseTime(text, 'start'),
  )
  .option('--local', 'do not check Intutic, even if INTUTIC_API_KEY is set')
  .addOption(sopsOption())
  .option('--json', 'print one JSON object per line')
  .action(doctor);
