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

      # The first part names the reason, and the second leaves out rejections that no client saw.
      # The third, here and below, keeps a stray error on an idle upstream from paging.
      - alert: TurnmendRejectionsReachClients
        expr: |
          (
            sum by (upstream, reason) (rate(turnmend_rejections_total[5m]))
            - sum by (upstream, reason) (rate(turnmend_heals_total{outcome="healed"}[5m]))
          ) / on (upstream) group_left sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.02
          and on (upstream)
          sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary", outcome="rejected"}[5m]))
          / sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.05
          and on (upstream)
          sum by (upstream) (increase(turnmend_requests_total{kind!="own_summary", outcome="rejected"}[15m])) >= 5
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests to {{ $labels.upstream }} are rejected and not healed, with {{ $labels.reason }}.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrejectionsreachclients

      - alert: TurnmendUpstreamFailing
        expr: |
          sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary", outcome=~"upstream_failed|broken"}[5m]))
          / sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.05
          and on (upstream)
          sum by (upstream) (increase(turnmend_requests_total{kind!="own_summary", outcome=~"upstream_failed|broken"}[15m])) >= 5
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.upstream }} drops, cuts or times out {{ $value | humanizePercentage }} of requests.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendupstreamfailing

      - alert: TurnmendRefusingRequests
        expr: |
          sum by (upstream) (rate(turnmend_requests_total{kind!~"own_summary|other", outcome="refused"}[5m]))
          / sum by (upstream) (rate(turnmend_requests_total{kind!="own_summary"}[5m])) > 0.05
          and on (upstream)
          sum by (upstream) (increase(turnmend_requests_total{kind!~"own_summary|other", outcome="refused"}[15m])) >= 5
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: turnmend itself refuses {{ $value | humanizePercentage }} of requests to {{ $labels.upstream }}.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrefusingrequests

      # It is left out when most of an upstream's requests fail, since the alerts above then say why.
      - alert: TurnmendClientFailing
        expr: |
          sum by (upstream, client, model) (rate(turnmend_client_requests_total{outcome=~"rejected|refused|upstream_failed|broken"}[15m]))
          / sum by (upstream, client, model) (rate(turnmend_client_requests_total[15m])) > 0.5
          and
          sum by (upstream, client, model) (increase(turnmend_client_requests_total{outcome=~"rejected|refused|upstream_failed|broken"}[15m])) >= 5
          unless on (upstream)
          sum by (upstream) (rate(turnmend_client_requests_total{outcome=~"rejected|refused|upstream_failed|broken"}[15m]))
          / sum by (upstream) (rate(turnmend_client_requests_total[15m])) > 0.5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $value | humanizePercentage }} of the turns of {{ $labels.client }} with {{ $labels.model }} on {{ $labels.upstream }} fail.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendclientfailing

      # One is enough: the client got a 200, so nobody else will tell.
      - alert: TurnmendSilentTruncation
        expr: sum by (upstream) (increase(turnmend_silent_truncations_total[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.upstream }} has answered from a part of a history.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendsilenttruncation

  - name: turnmend-needs-attention
    rules:
      - alert: TurnmendReplicaDown
        expr: up{job="turnmend"} == 0 and on (job) up{job="turnmend"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} does not answer its scrape. Other replicas do.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendreplicadown

      # Edits for each turn, against the day that ended an hour ago.
      - alert: TurnmendRepairsJumped
        expr: |
          sum by (upstream, rule) (rate(turnmend_repairs_total{state!="reverted"}[30m]))
          / on (upstream) group_left sum by (upstream) (rate(turnmend_requests_total{kind="turn"}[30m]))
          > 0.02 + 4 * (
            sum by (upstream, rule) (rate(turnmend_repairs_total{state!="reverted"}[1d] offset 1h))
            / on (upstream) group_left sum by (upstream) (rate(turnmend_requests_total{kind="turn"}[1d] offset 1h))
          )
          and
          sum by (upstream, rule) (increase(turnmend_repairs_total{state!="reverted"}[30m])) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Turns on {{ $labels.upstream }} need {{ $labels.rule }} over four times as often as in the day before.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrepairsjumped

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
            increase(turnmend_compactions_total{outcome=~"empty|incomplete|tool_call|wrong_shape|rejected|unreachable|claim_lost|store_error"}[30m])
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

      - alert: TurnmendAuditFailures
        expr: sum by (upstream, lost) (increase(turnmend_audit_failures_total[30m])) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests to {{ $labels.upstream }} keep being held back, since the model would miss their {{ $labels.lost }}.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendauditfailures

      - alert: TurnmendResendsAfterCuts
        expr: sum by (upstream) (increase(turnmend_resends_after_cut_total[30m])) > 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.upstream }} keeps cutting histories, so turns are sent twice.'
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendresendsaftercuts

      - alert: TurnmendProviderOverloaded
        expr: |
          sum by (upstream) (increase(turnmend_overloads_waited_total[30m])) > 5
          and
          sum by (upstream) (increase(turnmend_overloads_waited_total[30m]))
          / sum by (upstream) (increase(turnmend_requests_total{kind="turn"}[30m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of turns on {{ $labels.upstream }} wait for an overload to end.
          runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendprovideroverloaded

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
