import { combineLatest, defer, map, type Observable, of } from 'rxjs';
import { type Gatekeeper, type GateProblem, localGatekeeper } from '../src/core/gatekeeper.js';
import { judgeWithHookGate } from '../src/core/judge.js';
import type { ControlPlane } from '../src/integrations/intutic/client.js';
import { compilePolicy, type RuleSources } from '../src/policy/compile.js';
import type { Judgement } from '../src/policy/judgement.js';
import type { Policy } from '../src/policy/policy.js';
import type { LocalRules, RuleProblem } from '../src/policy/sop-folder.js';
import { hookGate, type HookGateOptions } from './hook-gate.js';
import { type RuleUpdateOptions, ruleUpdates } from './rule-updates.js';

export interface GatekeeperOptions
  extends
    Pick<HookGateOptions, 'gateDeadlineMs' | 'failClosed'>,
    Omit<RuleUpdateOptions, 'controlPlane' | 'onFetched'> {
  readonly localRules: Observable<LocalRules>;
  readonly controlPlane?: ControlPlane;
  readonly useHookGate?: boolean;
  readonly useRemoteRules?: boolean;
  /** Without it, calls of any size are judged on the thread that asks. */
  readonly analysisThread?: { analyserOf(policy: Policy, sources: RuleSources): Gatekeeper['analyse'] };
}

/** An agent is still told when its call is unreadable or too large: that gives no rule away, and it can mend it. */
const concealed = (judgement: Judgement): Judgement =>
  judgement.decision === 'allow' || judgement.code === 'UNREADABLE_CALL' || judgement.code === 'COMMAND_TOO_LARGE'
    ? judgement
    : { ...judgement, opaque: true };

function gatekeeper(policy: Policy, opaque: boolean, ask: ReturnType<typeof hookGate> | undefined): Gatekeeper {
  const local = localGatekeeper(policy);
  const present = opaque ? concealed : (judgement: Judgement) => judgement;
  return {
    ...local,
    opaque,
    byRules: (call, history) => present(local.byRules(call, history)),
    byHookGate:
      ask &&
      ((call, soFar) =>
        soFar.decision === 'deny'
          ? of(soFar)
          : ask(call).pipe(map((outcome) => present(judgeWithHookGate(soFar, outcome))))),
  };
}

const inFile = ({ file, line, message }: RuleProblem): GateProblem => ({
  source: 'local rules',
  message: `${file}:${line}: ${message}`,
});

/**
 * A gatekeeper for each rule set, and none before the first has loaded. A fault in the rules is reported when it
 * appears. Only a call that is being judged keeps the process alive: waiting for rules does not.
 */
export function gatekeepers(options: GatekeeperOptions): Observable<Gatekeeper> {
  const { localRules, controlPlane, useHookGate = true, useRemoteRules = true, onProblem } = options;
  const ask = controlPlane && useHookGate ? hookGate({ ...options, controlPlane }) : undefined;
  let fetchedAt = 0;
  const onFetched = (): void => void (fetchedAt = Date.now());
  const remoteRules =
    controlPlane && useRemoteRules ? ruleUpdates({ ...options, controlPlane, onFetched }) : of(undefined);

  return defer(() => {
    let known = new Set<string>();
    return combineLatest([localRules, remoteRules]).pipe(
      map(([local, remote]) => {
        const sources = { local, remote: remote?.rules, baseline: true };
        const policy = compilePolicy(sources);
        const source = remote ? 'control plane' : 'local rules';
        const problems = [
          ...local.problems.map(inFile),
          ...[...(remote?.problems ?? []), ...policy.problems].map((message): GateProblem => ({ source, message })),
        ];
        problems.filter(({ message }) => !known.has(message)).forEach((problem) => onProblem(problem));
        known = new Set(problems.map(({ message }) => message));
        return {
          ...gatekeeper(policy, remote?.opaque ?? false, ask),
          fetchedAt: remote && (() => fetchedAt),
          analyse: options.analysisThread?.analyserOf(policy, sources),
        };
      }),
    );
  });
}
