# Scrape turnmend under the job name "turnmend". After a change, run: promtool test rules alerts_test.yaml
groups:
  - name: turnmend-turns-are-failing
    rules:
      - alert: TurnmendDown
        expr: absent(up{job="turnmend"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No turnmend replica answers its scrape.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmenddown

      # The first half names the reason. The second leaves out rejections that no client saw.
      - alert: TurnmendRejectionsReachClients
        expr: |
          (
            sum by (upstream, reason) (rate(turnmend_rejections_total[5m]))
            - sum by (upstream, reason) (rate(turnmend_heals_total{outcome="healed"}[5m]))
          ) / on (upstream) group_left sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.02
          and on (upstream)
          sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary", outcome="rejected"}[5m]))
          / sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests to {{ $labels.upstream }} are rejected and not healed, with {{ $labels.reason }}.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrejectionsreachclients

      - alert: TurnmendUpstreamFailing
        expr: |
          sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary", outcome=~"upstream_failed|broken"}[5m]))
          / sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.upstream }} drops, cuts or times out {{ $value | humanizePercentage }} of requests.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendupstreamfailing

      - alert: TurnmendRefusingRequests
        expr: |
          sum by (upstream) (rate(turnmend_requests_total{kind!~"own_summary|other", outcome="refused"}[5m]))
          / sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: turnmend itself refuses {{ $value | humanizePercentage }} of requests to {{ $labels.upstream }}.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrefusingrequests

  - name: turnmend-needs-attention
    rules:
      - alert: TurnmendHealsFailing
        expr: |
          sum by (upstream, reason) (increase(turnmend_heals_total{outcome="failed"}[30m])) > 5
          and
          sum by (upstream, reason) (increase(turnmend_heals_total{outcome="failed"}[30m]))
          / sum by (upstream, reason) (increase(turnmend_heals_total[30m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The remedy for {{ $labels.reason }} on {{ $labels.upstream }} fails more often than it works.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendhealsfailing

      - alert: TurnmendUnknownRejections
        expr: |
          sum by (upstream) (increase(turnmend_rejections_total{reason="unknown"}[30m])) > 5
          and
          sum by (upstream) (increase(turnmend_rejections_total{reason="unknown"}[30m]))
          / sum by (upstream) (increase(turnmend_rejections_total[30m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of rejections by {{ $labels.upstream }} have a wording that turnmend does not know.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendunknownrejections

      # One is enough: the lesson that follows a revert keeps the count low.
      - alert: TurnmendRepairsReverted
        expr: sum by (upstream, rule) (increase(turnmend_repairs_total{state="reverted"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.upstream }} took a request only without the edits of {{ $labels.rule }}.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrepairsreverted

      - alert: TurnmendCompactionFailing
        expr: |
          sum by (upstream, outcome) (
            increase(turnmend_compactions_total{outcome=~"empty|incomplete|tool_call|rejected|unreachable|claim_lost|store_error"}[30m])
          ) > 3
          and
          sum by (upstream, outcome) (increase(turnmend_compactions_total[30m]))
          > on (upstream) group_left
          0.25 * sum by (upstream) (increase(turnmend_compactions_total{method="summary", outcome="committed"}[30m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Compactions on {{ $labels.upstream }} keep ending in {{ $labels.outcome }}.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendcompactionfailing

      - alert: TurnmendTurnsStalling
        expr: |
          sum by (upstream) (increase(turnmend_stalls_total[30m])) > 3
          and
          sum by (upstream) (increase(turnmend_stalls_total[30m]))
          / sum by (upstream) (increase(turnmend_requests_total{kind="turn"}[30m])) > 0.02
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 2% of turns on {{ $labels.upstream }} wait for a summary.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendturnsstalling

      - alert: TurnmendStoreErrors
        expr: sum by (instance) (rate(turnmend_store_errors_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot use its store.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendstoreerrors

      - alert: TurnmendOverheadHigh
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(turnmend_overhead_seconds_bucket[5m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} adds over 250 ms to the slowest 1% of requests.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendoverheadhigh

      - alert: TurnmendConfigReloadFailed
        expr: min by (instance) (turnmend_config_last_reload_successful) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} refused its new configuration, and would not start with it.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendconfigreloadfailed
