# promtool test rules deploy/alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: A well leader, a standby, an idle proxy and a short outage raise nothing
    interval: 1m
    input_series:
      - { series: 'up{job="trueforge-bridge",instance="leader"}', values: 1x90 }
      - { series: 'up{job="trueforge-bridge",instance="standby"}', values: 1x20 0x70 }
      - { series: 'bridge_leader{instance="leader",pod="a"}', values: 1x90 }
      - { series: 'bridge_leader{instance="standby",pod="b"}', values: 0x90 }
      - { series: 'bridge_ready{instance="leader"}', values: 1x10 0 1x80 }
      - { series: 'bridge_ready{instance="standby"}', values: 1x90 }
      - { series: 'bridge_journal_lost{instance="leader"}', values: 0x90 }
      - { series: 'bridge_rules_vanished{instance="leader"}', values: 0x10 1 0x80 }
      - { series: 'bridge_rules_differ{instance="leader"}', values: 0x10 1 0x80 }
      - { series: 'bridge_journal_failures_total{instance="leader"}', values: 0x10 4x80 }
      - { series: 'bridge_pause_wait_seconds_bucket{instance="leader",le="0.01"}', values: 0+60x90 }
      - { series: 'bridge_pause_wait_seconds_bucket{instance="leader",le="+Inf"}', values: 0+60x90 }
      - { series: 'bridge_pause_wait_seconds_bucket{instance="standby",le="0.01"}', values: 0x90 }
      - { series: 'bridge_pause_wait_seconds_bucket{instance="standby",le="+Inf"}', values: 0x90 }
      - { series: 'bridge_journal_commit_seconds_bucket{instance="standby",le="0.01"}', values: 0x90 }
      - { series: 'bridge_journal_commit_seconds_bucket{instance="standby",le="+Inf"}', values: 0x90 }
      - { series: 'bridge_retries_total{instance="leader"}', values: 0+1x90 }
      - { series: 'bridge_answers_in_doubt_total{instance="leader"}', values: 0x10 1x80 }
      - { series: 'bridge_alerts_total{instance="leader",type="STALE_PAUSE"}', values: 0+1x90 }
      - { series: 'bridge_fallback_denials_total{instance="leader",code="HOLD_EXPIRED"}', values: 0+1x90 }
      - { series: 'bridge_rules_age_seconds{instance="leader",source="local"}', values: 0+60x90 }
      - { series: 'bridge_rules_age_seconds{instance="leader",source="control_plane"}', values: 30x90 }
      - { series: 'bridge_oldest_hold_age_seconds{instance="leader"}', values: 0+60x20 0x70 }
      - { series: 'bridge_halts{instance="leader"}', values: 1x30 0x60 }
      - { series: 'bridge_webhook_messages_total{instance="leader",outcome="failed"}', values: 0+1x90 }
      - { series: 'bridge_webhook_messages_total{instance="leader",outcome="delivered"}', values: 0+5x90 }
      - { series: 'bridge_budget_used_ratio{instance="proxy",scope="key",period="daily"}', values: 0.79x90 }
      - { series: 'bridge_proxy_requests_total{instance="proxy",api="gemini",action="OBSERVED"}', values: 0x90 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: [] }

  - name: Each fault raises its alert, and one that every replica sees raises it once
    interval: 1m
    input_series:
      - { series: 'up{job="trueforge-bridge",instance="a"}', values: 0x70 }
      - { series: 'up{job="trueforge-bridge-proxy",instance="proxy"}', values: 1x70 }
      - { series: 'bridge_leader{instance="a"}', values: 0x70 }
      - { series: 'bridge_leader{instance="b"}', values: 0x70 }
      - { series: 'bridge_ready{instance="a"}', values: 0x70 }
      - { series: 'bridge_journal_lost{instance="a"}', values: 1x70 }
      - { series: 'bridge_journal_lost{instance="b"}', values: 1x70 }
      - { series: 'bridge_rules_vanished{instance="a"}', values: 1x70 }
      - { series: 'bridge_rules_differ{instance="a"}', values: 1x70 }
      - { series: 'bridge_journal_failures_total{instance="a"}', values: 0+1x70 }
      - { series: 'bridge_alerts_total{instance="a",type="VERDICT_OVERRIDDEN"}', values: 0x60 1x10 }
      - { series: 'bridge_coverage_gaps{instance="a",kind="tool",severity="blind"}', values: 3x70 }
      - { series: 'bridge_coverage_gaps{instance="b",kind="tool",severity="blind"}', values: 3x70 }
      - { series: 'bridge_coverage_gaps{instance="a",kind="unreadable",severity="unchecked"}', values: 1x70 }
      - { series: 'bridge_journal_commit_seconds_bucket{instance="a",le="0.25"}', values: 0+50x70 }
      - { series: 'bridge_journal_commit_seconds_bucket{instance="a",le="0.5"}', values: 0+60x70 }
      - { series: 'bridge_journal_commit_seconds_bucket{instance="a",le="+Inf"}', values: 0+60x70 }
      - { series: 'bridge_pause_wait_seconds_bucket{instance="a",le="5"}', values: 0+50x70 }
      - { series: 'bridge_pause_wait_seconds_bucket{instance="a",le="10"}', values: 0+60x70 }
      - { series: 'bridge_pause_wait_seconds_bucket{instance="a",le="+Inf"}', values: 0+60x70 }
      - { series: 'bridge_retries_total{instance="a"}', values: 0+12x70 }
      - { series: 'bridge_answers_in_doubt_total{instance="a"}', values: 0x60 3x10 }
      - { series: 'bridge_rules_age_seconds{instance="a",source="control_plane"}', values: 0+60x70 }
      - { series: 'bridge_rule_problems{instance="a"}', values: 1x70 }
      - { series: 'bridge_fallback_denials_total{instance="a",code="RULE_CRASHED"}', values: 0x60 1x10 }
      - { series: 'bridge_oldest_hold_age_seconds{instance="a"}', values: 0+60x70 }
      - { series: 'bridge_oldest_hold_age_seconds{instance="b"}', values: 0+60x70 }
      - { series: 'bridge_halts{instance="a"}', values: 1x70 }
      - { series: 'bridge_halts{instance="b"}', values: 1x70 }
      - { series: 'bridge_webhook_messages_total{instance="a",outcome="failed"}', values: 0+1x70 }
      - { series: 'bridge_webhook_messages_total{instance="a",outcome="delivered"}', values: 7x70 }
      - { series: 'bridge_webhook_messages_total{instance="a",outcome="given_up"}', values: 0x60 1x10 }
      - { series: 'bridge_budget_used_ratio{instance="a",scope="key",period="daily"}', values: 0.8x70 }
      - { series: 'bridge_budget_used_ratio{instance="b",scope="key",period="daily"}', values: 0.8x70 }
      - { series: 'bridge_proxy_requests_total{instance="a",api="gemini",action="OBSERVED"}', values: 0+3x70 }
      - { series: 'bridge_proxy_requests_total{instance="a",api="gemini",action="BYPASS"}', values: 0+7x70 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="BridgeDown"}', value: 1 }
          - { labels: '{alertname="BridgeHasNoLeader"}', value: 1 }
          - { labels: '{alertname="BridgeNotReady"}', value: 1 }
          - { labels: '{alertname="BridgeJournalFailing"}', value: 1 }
          - { labels: '{alertname="BridgeJournalLost"}', value: 1 }
          - { labels: '{alertname="BridgeRulesVanished"}', value: 1 }
          - { labels: '{alertname="BridgeVerdictBypassed"}', value: 1 }
          - { labels: '{alertname="BridgeBlindSpot"}', value: 1 }
          - { labels: '{alertname="BridgeAuditIncomplete"}', value: 1 }
          - { labels: '{alertname="BridgeJournalSlow"}', value: 1 }
          - { labels: '{alertname="BridgePausesSlow"}', value: 1 }
          - { labels: '{alertname="BridgeRetrying"}', value: 1 }
          - { labels: '{alertname="BridgeAnswersInDoubt"}', value: 1 }
          - { labels: '{alertname="BridgeRulesStale"}', value: 1 }
          - { labels: '{alertname="BridgeRulesBroken"}', value: 1 }
          - { labels: '{alertname="BridgeRulesDiffer"}', value: 1 }
          - { labels: '{alertname="BridgeRuleCrashed"}', value: 1 }
          - { labels: '{alertname="BridgeHoldWaiting"}', value: 1 }
          - { labels: '{alertname="BridgeHalted"}', value: 1 }
          - { labels: '{alertname="BridgeWebhookFailing"}', value: 1 }
          - { labels: '{alertname="BridgeWebhookGaveUp"}', value: 1 }
          - { labels: '{alertname="BridgeBudgetNearlySpent"}', value: 1 }
          - { labels: '{alertname="BridgeProviderFailing"}', value: 1 }

  - name: A bypass that is counted before a process's first scrape raises its alert, for a while
    interval: 1m
    input_series:
      - { series: 'bridge_alerts_total{instance="new",type="VERDICT_OVERRIDDEN"}', values: _x30 1x40 }
      - { series: 'process_start_time_seconds{instance="new"}', values: _x30 1790x40 }
      - { series: 'bridge_alerts_total{instance="restarted",type="DUPLICATE_ANSWER"}', values: 0 1x69 }
      - { series: 'process_start_time_seconds{instance="restarted"}', values: 0x29 1790x40 }
      - { series: 'bridge_alerts_total{instance="clean",type="VERDICT_OVERRIDDEN"}', values: _x30 0x40 }
      - { series: 'process_start_time_seconds{instance="clean"}', values: _x30 1790x40 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="BridgeVerdictBypassed"})
        eval_time: 31m
        exp_samples:
          - { labels: '{instance="new"}', value: 1 }
          - { labels: '{instance="restarted"}', value: 1 }
      - { expr: 'ALERTS{alertname="BridgeVerdictBypassed"}', eval_time: 50m, exp_samples: [] }
