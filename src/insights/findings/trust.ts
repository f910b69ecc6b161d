/** A member's trust, under the keys of Intutic's record. Nothing that enforces reads it. */
export interface TrustScore {
  readonly scoreId: string;
  readonly workspaceId: string | null;
  readonly userId: string;
  readonly currentScore: number;
  readonly anomalyCount: number;
  readonly cleanSessions: number;
  readonly lastAnomalyAt: string | null;
  readonly lastBoostAt: string | null;
}

export const initialTrust = (member: string, workspace: string | null): TrustScore => ({
  scoreId: `trust_${member}`,
  workspaceId: workspace,
  userId: member,
  currentScore: 80,
  anomalyCount: 0,
  cleanSessions: 0,
  lastAnomalyAt: null,
  lastBoostAt: null,
});

export const afterIncident = (trust: TrustScore, at: string): TrustScore => ({
  ...trust,
  currentScore: trust.currentScore * 0.85,
  anomalyCount: trust.anomalyCount + 1,
  lastAnomalyAt: at,
});

export const afterCleanSession = (trust: TrustScore, at: string): TrustScore => ({
  ...trust,
  currentScore: Math.min(100, trust.currentScore * 1.02),
  cleanSessions: trust.cleanSessions + 1,
  lastBoostAt: at,
});
