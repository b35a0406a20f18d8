# Each case has series that must fire its alert, and near misses that must not.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: one replica that is down warns, and all of them page
    interval: 1m
    input_series:
      - {series: 'up{job="turnmend", instance="a"}', values: 1 0x30}
      - {series: 'up{job="turnmend", instance="b"}', values: 1x10 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: TurnmendReplicaDown, exp_alerts: []}
      - eval_time: 10m
        alertname: TurnmendReplicaDown
        exp_alerts:
          - exp_labels: {severity: warning, job: turnmend, instance: a}
            exp_annotations:
              summary: a does not answer its scrape. Other replicas do.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendreplicadown
      - {eval_time: 15m, alertname: TurnmendReplicaDown, exp_alerts: []}
      - {eval_time: 10m, alertname: TurnmendDown, exp_alerts: []}
      - eval_time: 15m
        alertname: TurnmendDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No turnmend replica answers its scrape.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmenddown

  - name: only rejections that a client saw page
    interval: 1m
    input_series:
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="ok"}', values: 0+70x60}
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="healed"}', values: 0+20x60}
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="rejected"}', values: 0+10x60}
      - {series: 'turnmend_rejections_total{upstream="a", reason="rate_limit"}', values: 0+10x60}
      - {series: 'turnmend_heals_total{upstream="a", reason="rate_limit", outcome="healed"}', values: 0+0x60}
      - {series: 'turnmend_rejections_total{upstream="a", reason="item_not_found"}', values: 0+20x60}
      - {series: 'turnmend_heals_total{upstream="a", reason="item_not_found", outcome="healed"}', values: 0+20x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="ok"}', values: 0+90x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="rejected"}', values: 0+0x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="own_summary", outcome="rejected"}', values: 0+10x60}
      - {series: 'turnmend_rejections_total{upstream="b", reason="rate_limit"}', values: 0+10x60}
      - {series: 'turnmend_heals_total{upstream="b", reason="rate_limit", outcome="healed"}', values: 0+0x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: TurnmendRejectionsReachClients, exp_alerts: []}
      - eval_time: 20m
        alertname: TurnmendRejectionsReachClients
        exp_alerts:
          - exp_labels: {severity: critical, upstream: a, reason: rate_limit}
            exp_annotations:
              summary: Over 5% of requests to a are rejected and not healed, with rate_limit.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrejectionsreachclients

  - name: cut streams and failed calls add up, and clients that leave do not count
    interval: 1m
    input_series:
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="ok"}', values: 0+92x60}
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="broken"}', values: 0+4x60}
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="upstream_failed"}', values: 0+4x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="ok"}', values: 0+50x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="cancelled"}', values: 0+49x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="broken"}', values: 0+1x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: TurnmendUpstreamFailing, exp_alerts: []}
      - eval_time: 20m
        alertname: TurnmendUpstreamFailing
        exp_alerts:
          - exp_labels: {severity: critical, upstream: a}
            exp_annotations:
              summary: a drops, cuts or times out 8% of requests.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendupstreamfailing

  - name: a few refusals are normal
    interval: 1m
    input_series:
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="ok"}', values: 0+90x60}
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="refused"}', values: 0+10x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="ok"}', values: 0+99x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="refused"}', values: 0+1x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="other", outcome="refused"}', values: 0+20x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: TurnmendRefusingRequests, exp_alerts: []}
      - eval_time: 20m
        alertname: TurnmendRefusingRequests
        exp_alerts:
          - exp_labels: {severity: critical, upstream: a}
            exp_annotations:
              summary: turnmend itself refuses 10% of requests to a.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrefusingrequests

  - name: a stray error on an idle upstream pages nobody, once or every few minutes
    interval: 1m
    input_series:
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="rejected"}', values: 0x10 1x50}
      - {series: 'turnmend_rejections_total{upstream="a", reason="authentication"}', values: 0x10 1x50}
      - {series: 'turnmend_heals_total{upstream="a", reason="authentication", outcome="healed"}', values: 0x60}
      - {series: 'turnmend_client_requests_total{upstream="a", client="curl", model="other", outcome="rejected"}', values: 0x10 1x50}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="rejected"}', values: 0+0.25x60}
      - {series: 'turnmend_rejections_total{upstream="b", reason="authentication"}', values: 0+0.25x60}
      - {series: 'turnmend_heals_total{upstream="b", reason="authentication", outcome="healed"}', values: 0x60}
      - {series: 'turnmend_client_requests_total{upstream="b", client="curl", model="other", outcome="rejected"}', values: 0+0.25x60}
      - {series: 'turnmend_requests_total{upstream="c", kind="turn", outcome="upstream_failed"}', values: 0+0.25x60}
      - {series: 'turnmend_requests_total{upstream="d", kind="turn", outcome="refused"}', values: 0+0.25x60}
    alert_rule_test:
      - {eval_time: 15m, alertname: TurnmendRejectionsReachClients, exp_alerts: []}
      - {eval_time: 40m, alertname: TurnmendRejectionsReachClients, exp_alerts: []}
      - {eval_time: 40m, alertname: TurnmendUpstreamFailing, exp_alerts: []}
      - {eval_time: 40m, alertname: TurnmendRefusingRequests, exp_alerts: []}
      - {eval_time: 40m, alertname: TurnmendClientFailing, exp_alerts: []}

  - name: a small service that fails every turn is named, but not each one in an outage
    interval: 1m
    input_series:
      - {series: 'turnmend_client_requests_total{upstream="a", client="support", model="large", outcome="rejected"}', values: 0+1x60}
      - {series: 'turnmend_client_requests_total{upstream="a", client="search", model="large", outcome="ok"}', values: 0+500x60}
      - {series: 'turnmend_client_requests_total{upstream="a", client="search", model="large", outcome="rejected"}', values: 0+2x60}
      - {series: 'turnmend_client_requests_total{upstream="a", client="cron", model="large", outcome="rejected"}', values: 0+0.2x60}
      - {series: 'turnmend_client_requests_total{upstream="b", client="support", model="large", outcome="upstream_failed"}', values: 0+9x60}
      - {series: 'turnmend_client_requests_total{upstream="b", client="search", model="large", outcome="upstream_failed"}', values: 0+9x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: TurnmendClientFailing, exp_alerts: []}
      - eval_time: 20m
        alertname: TurnmendClientFailing
        exp_alerts:
          - exp_labels: {severity: critical, upstream: a, client: support, model: large}
            exp_annotations:
              summary: 100% of the turns of support with large on a fail.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendclientfailing

  - name: repairs jump against the day before, and not with traffic or with the mode
    interval: 1m
    input_series:
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="ok"}', values: 0+100x300}
      - {series: 'turnmend_repairs_total{upstream="a", rule="missing_output", state="applied"}', values: 0+1x200 230+30x99}
      - {series: 'turnmend_repairs_total{upstream="a", rule="detach_id", state="applied"}', values: 0+900x300}
      - {series: 'turnmend_repairs_total{upstream="a", rule="tool_name", state="reported"}', values: 0+50x200 10000x99}
      - {series: 'turnmend_repairs_total{upstream="a", rule="tool_name", state="applied"}', values: 0x200 50+50x99}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="ok"}', values: 0+10x200 2100+100x99}
      - {series: 'turnmend_repairs_total{upstream="b", rule="missing_output", state="applied"}', values: 0+10x200 2100+100x99}
    alert_rule_test:
      - {eval_time: 200m, alertname: TurnmendRepairsJumped, exp_alerts: []}
      - eval_time: 240m
        alertname: TurnmendRepairsJumped
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a, rule: missing_output}
            exp_annotations:
              summary: Turns on a need missing_output over four times as often as in the day before.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrepairsjumped

  - name: a remedy must fail often, and mostly
    interval: 1m
    input_series:
      - {series: 'turnmend_heals_total{upstream="a", reason="item_not_found", outcome="failed"}', values: 0+2x60}
      - {series: 'turnmend_heals_total{upstream="a", reason="item_not_found", outcome="healed"}', values: 0+1x60}
      - {series: 'turnmend_heals_total{upstream="b", reason="item_not_found", outcome="failed"}', values: 0+2x60}
      - {series: 'turnmend_heals_total{upstream="b", reason="item_not_found", outcome="healed"}', values: 0+8x60}
      - {series: 'turnmend_heals_total{upstream="c", reason="item_not_found", outcome="failed"}', values: 0+0.1x60}
    alert_rule_test:
      - eval_time: 40m
        alertname: TurnmendHealsFailing
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a, reason: item_not_found}
            exp_annotations:
              summary: The remedy for item_not_found on a fails more often than it works.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendhealsfailing

  - name: unknown rejections must be many, and a real share
    interval: 1m
    input_series:
      - {series: 'turnmend_rejections_total{upstream="a", reason="unknown"}', values: 0+1x60}
      - {series: 'turnmend_rejections_total{upstream="a", reason="rate_limit"}', values: 0+4x60}
      - {series: 'turnmend_rejections_total{upstream="b", reason="unknown"}', values: 0+1x60}
      - {series: 'turnmend_rejections_total{upstream="b", reason="rate_limit"}', values: 0+50x60}
      - {series: 'turnmend_rejections_total{upstream="c", reason="unknown"}', values: 0+0.1x60}
    alert_rule_test:
      - eval_time: 40m
        alertname: TurnmendUnknownRejections
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a}
            exp_annotations:
              summary: Over 10% of rejections by a have a wording that turnmend does not know.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendunknownrejections

  - name: a single revert shows for an hour
    interval: 1m
    input_series:
      - {series: 'turnmend_repairs_total{upstream="a", rule="detach_id", state="reverted"}', values: 0x10 1x80}
      - {series: 'turnmend_repairs_total{upstream="a", rule="tool_name", state="applied"}', values: 0+5x90}
    alert_rule_test:
      - {eval_time: 10m, alertname: TurnmendRepairsReverted, exp_alerts: []}
      - eval_time: 12m
        alertname: TurnmendRepairsReverted
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a, rule: detach_id}
            exp_annotations:
              summary: a took a request only without the edits of detach_id.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendrepairsreverted
      - {eval_time: 80m, alertname: TurnmendRepairsReverted, exp_alerts: []}

  - name: failed summaries count against those that work, and a held claim is no failure
    interval: 1m
    input_series:
      - {series: 'turnmend_compactions_total{upstream="a", method="summary", outcome="tool_call"}', values: 0+1x60}
      - {series: 'turnmend_compactions_total{upstream="a", method="summary", outcome="claim_held"}', values: 0+9x60}
      - {series: 'turnmend_compactions_total{upstream="a", method="summary", outcome="committed"}', values: 0+1x60}
      - {series: 'turnmend_compactions_total{upstream="b", method="summary", outcome="rejected"}', values: 0+1x60}
      - {series: 'turnmend_compactions_total{upstream="b", method="summary", outcome="committed"}', values: 0+20x60}
    alert_rule_test:
      - eval_time: 40m
        alertname: TurnmendCompactionFailing
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a, outcome: tool_call}
            exp_annotations:
              summary: Compactions on a keep ending in tool_call.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendcompactionfailing

  - name: notes of the wrong shape are a failure
    interval: 1m
    input_series:
      - {series: 'turnmend_compactions_total{upstream="a", method="summary", outcome="wrong_shape"}', values: 0+1x60}
      - {series: 'turnmend_compactions_total{upstream="a", method="summary", outcome="committed"}', values: 0+0x60}
    alert_rule_test:
      - eval_time: 40m
        alertname: TurnmendCompactionFailing
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a, outcome: wrong_shape}
            exp_annotations:
              summary: Compactions on a keep ending in wrong_shape.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendcompactionfailing

  - name: stalls must be many, and a real share
    interval: 1m
    input_series:
      - {series: 'turnmend_stalls_total{upstream="a"}', values: 0+1x60}
      - {series: 'turnmend_requests_total{upstream="a", kind="turn", outcome="ok"}', values: 0+10x60}
      - {series: 'turnmend_stalls_total{upstream="b"}', values: 0+1x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn", outcome="ok"}', values: 0+500x60}
      - {series: 'turnmend_stalls_total{upstream="c"}', values: 0+0.05x60}
      - {series: 'turnmend_requests_total{upstream="c", kind="turn", outcome="ok"}', values: 0+1x60}
    alert_rule_test:
      - eval_time: 40m
        alertname: TurnmendTurnsStalling
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a}
            exp_annotations:
              summary: Over 2% of turns on a wait for a summary.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendturnsstalling

  - name: a store's short outage passes
    interval: 1m
    input_series:
      - {series: 'turnmend_store_errors_total{instance="a", op="read"}', values: 0+3x60}
      - {series: 'turnmend_store_errors_total{instance="b", op="read"}', values: 0x15 40x30}
    alert_rule_test:
      - eval_time: 18m
        alertname: TurnmendStoreErrors
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a cannot use its store.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendstoreerrors

  - name: overhead is judged for each replica
    interval: 1m
    input_series:
      - {series: 'turnmend_overhead_seconds_bucket{instance="a", le="0.25"}', values: 0+90x60}
      - {series: 'turnmend_overhead_seconds_bucket{instance="a", le="1"}', values: 0+100x60}
      - {series: 'turnmend_overhead_seconds_bucket{instance="a", le="+Inf"}', values: 0+100x60}
      - {series: 'turnmend_overhead_seconds_bucket{instance="b", le="0.25"}', values: 0+999x60}
      - {series: 'turnmend_overhead_seconds_bucket{instance="b", le="1"}', values: 0+1000x60}
      - {series: 'turnmend_overhead_seconds_bucket{instance="b", le="+Inf"}', values: 0+1000x60}
    alert_rule_test:
      - {eval_time: 10m, alertname: TurnmendOverheadHigh, exp_alerts: []}
      - eval_time: 20m
        alertname: TurnmendOverheadHigh
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a adds over 250 ms to the slowest 1% of requests.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendoverheadhigh

  - name: a reload that is corrected at once passes
    interval: 1m
    input_series:
      - {series: 'turnmend_config_last_reload_successful{instance="a"}', values: 1 0x20}
      - {series: 'turnmend_config_last_reload_successful{instance="b"}', values: 1x7 0 0 0 1x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: TurnmendConfigReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a refused its new configuration, and would not start with it.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendconfigreloadfailed

  - name: one silent truncation fires at once, and ends half an hour later
    interval: 1m
    input_series:
      - {series: 'turnmend_silent_truncations_total{upstream="a"}', values: 0x10 1x50}
      - {series: 'turnmend_silent_truncations_total{upstream="b"}', values: 3x60}
    alert_rule_test:
      - {eval_time: 9m, alertname: TurnmendSilentTruncation, exp_alerts: []}
      - {eval_time: 45m, alertname: TurnmendSilentTruncation, exp_alerts: []}
      - eval_time: 12m
        alertname: TurnmendSilentTruncation
        exp_alerts:
          - exp_labels: {severity: critical, upstream: a}
            exp_annotations:
              summary: a has answered from a part of a history.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendsilenttruncation

  - name: a stray audit failure passes
    interval: 1m
    input_series:
      - {series: 'turnmend_audit_failures_total{upstream="a", lost="image"}', values: 0+1x60}
      - {series: 'turnmend_audit_failures_total{upstream="a", lost="tool"}', values: 0x10 3x50}
    alert_rule_test:
      - {eval_time: 10m, alertname: TurnmendAuditFailures, exp_alerts: []}
      - eval_time: 30m
        alertname: TurnmendAuditFailures
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a, lost: image}
            exp_annotations:
              summary: Requests to a keep being held back, since the model would miss their image.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendauditfailures

  - name: the resends that teach a window pass
    interval: 1m
    input_series:
      - {series: 'turnmend_resends_after_cut_total{upstream="a"}', values: 0+1x60}
      - {series: 'turnmend_resends_after_cut_total{upstream="b"}', values: 0x10 2x50}
    alert_rule_test:
      - {eval_time: 10m, alertname: TurnmendResendsAfterCuts, exp_alerts: []}
      - eval_time: 30m
        alertname: TurnmendResendsAfterCuts
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a}
            exp_annotations:
              summary: a keeps cutting histories, so turns are sent twice.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendresendsaftercuts

  - name: overloads are judged by their share of turns
    interval: 1m
    input_series:
      - {series: 'turnmend_overloads_waited_total{upstream="a", outcome="cleared"}', values: 0+1x60}
      - {series: 'turnmend_requests_total{upstream="a", kind="turn"}', values: 0+10x60}
      - {series: 'turnmend_overloads_waited_total{upstream="b", outcome="cleared"}', values: 0+1x60}
      - {series: 'turnmend_requests_total{upstream="b", kind="turn"}', values: 0+25x60}
    alert_rule_test:
      - {eval_time: 10m, alertname: TurnmendProviderOverloaded, exp_alerts: []}
      - eval_time: 30m
        alertname: TurnmendProviderOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, upstream: a}
            exp_annotations:
              summary: Over 5% of turns on a wait for an overload to end.
              runbook_url: https://github.com/turnmend/turnmend/blob/main/docs/runbook.md#turnmendprovideroverloaded
