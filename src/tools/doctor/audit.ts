import { maskText } from '../../core/input/mask.js';
import { agentGaps, callsByCode, policyGap, unlessBehindGateway } from './agent-gaps.js';
import type { AuditedAgent, Coverage, Gap } from './coverage.js';
import { isProxied, serverGaps, serversBehindGateway } from './server-gaps.js';
import { providerOf, type Spec } from './spec.js';
import { inlineSpec, type Survey } from './survey.js';

interface Subject {
  readonly name: string;
  readonly spec: Spec;
  readonly inline: boolean;
  readonly sessionIds: string[];
}

/** A program makes many sessions with one inline agent, give or take its instructions, so those count as one. */
function subjectsOf({ agents, sessions }: Survey): Subject[] {
  const subjects = new Map<string, Subject>(
    agents.map(({ id, name, manifest }) => [id, { name, spec: manifest, inline: false, sessionIds: [] }]),
  );
  for (const session of sessions) {
    const spec = inlineSpec(session);
    const key =
      'id' in session.agent ? session.agent.id : JSON.stringify([spec?.model.name, spec?.mcp_servers, spec?.config]);
    if (spec && !subjects.has(key))
      subjects.set(key, { name: `inline:${session.id}`, spec, inline: true, sessionIds: [] });
    subjects.get(key)?.sessionIds.push(session.id);
  }
  return [...subjects.values()];
}

/** Says which calls the gate would not see on the surveyed server. */
export function audit(survey: Survey): Coverage {
  const subjects = subjectsOf(survey).map((subject) => {
    const provider = survey.providers.find(({ name }) => name === providerOf(subject.spec));
    return { ...subject, proxied: isProxied(provider, survey) };
  });
  const owners = new Map(subjects.flatMap((subject) => subject.sessionIds.map((id) => [id, subject] as const)));

  const behind = serversBehindGateway(survey);
  const gaps: Gap[] = [
    ...subjects.flatMap((subject) =>
      agentGaps(subject.spec, survey.tools, subject).map((gap) => ({ agent: subject.name, ...gap })),
    ),
    ...[...survey.policies].flatMap(([id, policies]) => {
      const owner = owners.get(id);
      const isJudged = owner !== undefined && owner.proxied && !callsByCode(owner.spec);
      return policies.map((policy) => ({ agent: owner?.name, ...policyGap(id, policy, isJudged) }));
    }),
    ...serverGaps(survey),
  ].map((gap) => unlessBehindGateway(behind, gap));
  return {
    checked_at: new Date(survey.at).toISOString(),
    ok: gaps.every(({ severity }) => severity === 'note'),
    agents: subjects.map(({ name, spec, inline, sessionIds, proxied }): AuditedAgent => ({
      name,
      ...(inline && { session_ids: sessionIds }),
      model: spec.model.name,
      proxied,
    })),
    // An MCP server's error may quote its own URL, key and all.
    gaps: gaps.map((gap) => ({ ...gap, reason: maskText(gap.reason) })),
  };
}
