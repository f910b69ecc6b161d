# Prometheus alert rules for trueforge-bridge. docs/monitoring.md says what to do about each.
# BridgeDown expects "trueforge-bridge" in the name of the scrape job.
groups:
  - name: trueforge-bridge
    rules:
      - alert: BridgeDown
        # By job, so that a proxy which is up does not hide a daemon which is down.
        expr: max by (job) (up{job=~".*trueforge-bridge.*"}) == 0 or absent(up{job=~".*trueforge-bridge.*"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No bridge answers a scrape, so paused calls wait.

      - alert: BridgeHasNoLeader
        expr: max without (instance, pod) (bridge_leader) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Every replica is on standby, so paused calls wait.

      - alert: BridgeNotReady
        expr: bridge_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot govern. Its /readyz says why.'

      - alert: BridgeJournalFailing
        expr: increase(bridge_journal_failures_total[2m]) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} keeps failing to write its journal.'

      - alert: BridgeJournalLost
        expr: max without (instance, pod) (bridge_journal_lost) > 0
        labels: { severity: critical }
        annotations:
          summary: The journal has lost entries, so nothing is approved until an operator accepts that.

      - alert: BridgeRulesVanished
        expr: bridge_rules_vanished > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The rules folder of {{ $labels.instance }} is gone or empty. Its last good rules are kept only in memory.

      - alert: BridgeVerdictBypassed
        # A bridge finds what happened while it was down before its first scrape, and `increase` sees no step in that.
        expr: |
          increase(bridge_alerts_total{type=~"VERDICT_OVERRIDDEN|APPROVAL_POLICY_SET|DUPLICATE_ANSWER"}[15m]) > 0
            or bridge_alerts_total{type=~"VERDICT_OVERRIDDEN|APPROVAL_POLICY_SET|DUPLICATE_ANSWER"} > 0
              and ignoring (type) time() - process_start_time_seconds < 900
        labels: { severity: critical }
        annotations:
          summary: 'Something answered a pause around the bridge: {{ $labels.type }}.'

      - alert: BridgeBlindSpot
        expr: max without (instance, pod, kind) (bridge_coverage_gaps{severity="blind"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Some tools run with no pause, so the gate never sees them.

      - alert: BridgeAuditIncomplete
        expr: max without (instance, pod, kind) (bridge_coverage_gaps{severity="unchecked"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The audit cannot check everything, so there may be blind spots.

      - alert: BridgeJournalSlow
        expr: histogram_quantile(0.95, rate(bridge_journal_commit_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One commit in twenty takes over 250 ms on {{ $labels.instance }}.

      - alert: BridgePausesSlow
        expr: histogram_quantile(0.95, rate(bridge_pause_wait_seconds_bucket[5m])) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One pause in twenty waits over 5 s on {{ $labels.instance }}.

      - alert: BridgeRetrying
        expr: rate(bridge_retries_total[5m]) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps failing to read or answer sessions.'

      - alert: BridgeAnswersInDoubt
        expr: increase(bridge_answers_in_doubt_total[15m]) > 2
        labels: { severity: warning }
        annotations:
          summary: TrueForge's replies to answers are being lost.

      - alert: BridgeRulesStale
        expr: bridge_rules_age_seconds{source="control_plane"} > 900
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has not fetched the rules for 15 minutes.'

      - alert: BridgeRulesBroken
        expr: max without (instance, pod) (bridge_rule_problems) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A rule file has an error, so its last edit is not in force.

      - alert: BridgeRulesDiffer
        expr: bridge_rules_differ == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} has other rules than its fellow replicas.'

      - alert: BridgeRuleCrashed
        expr: increase(bridge_fallback_denials_total{code="RULE_CRASHED"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A call was denied because a rule crashed.

      - alert: BridgeHoldWaiting
        expr: max without (instance, pod) (bridge_oldest_hold_age_seconds) > 1800
        labels: { severity: warning }
        annotations:
          summary: A call has waited over 30 minutes for a person.

      - alert: BridgeHalted
        expr: max without (instance, pod) (bridge_halts) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: An emergency stop has been in force for an hour.

      - alert: BridgeWebhookFailing
        expr: |
          increase(bridge_webhook_messages_total{outcome="failed"}[5m]) > 0
            unless ignoring (outcome) increase(bridge_webhook_messages_total{outcome="delivered"}[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Holds and incidents are not being announced.

      - alert: BridgeWebhookGaveUp
        expr: increase(bridge_webhook_messages_total{outcome="given_up"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: The webhook's receiver refused a message for good.

      - alert: BridgeBudgetNearlySpent
        expr: max without (instance, pod) (bridge_budget_used_ratio) >= 0.8
        labels: { severity: warning }
        annotations:
          summary: A {{ $labels.period }} {{ $labels.scope }} budget is 80% spent.

      - alert: BridgeProviderFailing
        expr: |
          sum without (instance, pod, action) (rate(bridge_proxy_requests_total{action="OBSERVED"}[5m]))
            / sum without (instance, pod, action) (rate(bridge_proxy_requests_total[5m])) > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a fifth of the requests to {{ $labels.api }} fail.
