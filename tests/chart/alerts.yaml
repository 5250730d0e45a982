# For `promtool test rules`.
rule_files: [../../charts/berth/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a sound cluster raises nothing
    interval: 1m
    input_series:
      - {series: berth_wakeups_total, values: 0+1x90}
      - {series: 'up{job="berth"}', values: 1x90}
      - {series: berth_webhook_trusted, values: 0 1x89}
      - {series: 'up{job="other"}', values: 0x90}
      - {series: 'berth_report_age_seconds{node="a"}', values: 120x90}
      - {series: 'berth_node_problems{node="a"}', values: 0 1 1 0x87}
      - {series: 'berth_disk_healthy{node="a",disk="d"}', values: 1x90}
      - {series: 'berth_admissions_total{pod="p",outcome="followed"}', values: 0+5x90}
      - {series: 'berth_admissions_total{pod="p",outcome="overbooked"}', values: 3x90}
      - {series: 'berth_drift_repairs_total{pod="p",kind="pin"}', values: 0x10 100x80}
      - {series: 'berth_binds_total{outcome="bound"}', values: 0+100x90}
      - {series: 'berth_binds_total{outcome="failed"}', values: 0+1x90}
      - {series: 'berth_pool_shortfall{node="a",scope="disk",pool="d",resource="r"}', values: 0 5 0x88}
      - {series: 'berth_preemptions_total{outcome="started"}', values: 0+1x90}
      - {series: 'berth_preemptions_total{outcome="failed"}', values: 2x90}
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertstate="firing"}[2h])
        eval_time: 90m
        exp_samples: []
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="berth",pod="p"}', values: 0x90}
      - {series: berth_webhook_trusted, values: 0x90}
      - {series: 'berth_report_age_seconds{node="a"}', values: 0+60x90}
      - {series: 'berth_node_problems{node="a"}', values: 1x90}
      - {series: 'berth_disk_healthy{node="a",disk="d"}', values: 0x90}
      - {series: 'berth_admissions_total{pod="p",outcome="overbooked"}', values: 0x80 1x10}
      - {series: 'berth_drift_repairs_total{pod="p",kind="pin"}', values: 0+5x90}
      - {series: 'berth_binds_total{outcome="bound"}', values: 0+10x90}
      - {series: 'berth_binds_total{outcome="failed"}', values: 0+5x90}
      - {series: 'berth_pool_shortfall{node="a",scope="disk",pool="d",resource="r"}', values: 5x90}
      - {series: 'berth_preemptions_total{outcome="failed"}', values: 0x80 1x10}
    promql_expr_test:
      - expr: count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {value: 1, labels: '{alertname="BerthExtenderDown"}'}
          - {value: 1, labels: '{alertname="BerthTargetDown",job="berth",pod="p"}'}
          - {value: 1, labels: '{alertname="BerthReportStale",node="a"}'}
          - {value: 1, labels: '{alertname="BerthNodeProblem",node="a"}'}
          - {value: 1, labels: '{alertname="BerthDiskUnhealthy",node="a",disk="d"}'}
          - {value: 1, labels: '{alertname="BerthPodsOverbooked",pod="p"}'}
          - {value: 1, labels: '{alertname="BerthPinsKeepDrifting",pod="p"}'}
          - {value: 1, labels: '{alertname="BerthBindsFailing"}'}
          - {value: 1, labels: '{alertname="BerthWebhookUntrusted"}'}
          - {value: 1, labels: '{alertname="BerthReservationBroken",node="a",scope="disk",pool="d",resource="r"}'}
          - {value: 1, labels: '{alertname="BerthPreemptionFailed"}'}
