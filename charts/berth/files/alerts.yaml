groups:
  - name: berth
    rules:
      - alert: BerthExtenderDown
        expr: absent(berth_wakeups_total)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Berth extender is running, so pods that use Berth are not scheduled.
      - alert: BerthNoLeader
        expr: max(berth_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No Berth extender holds its Lease, so nothing evicts pods, wakes the scheduler or removes start-up taints. The extender's log says why.
      - alert: BerthTargetDown
        expr: up{job="berth"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Berth's pod {{ $labels.pod }} does not answer.
      - alert: BerthWebhookUntrusted
        expr: min(berth_webhook_trusted) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The API server lacks the certificate of Berth's webhook, so labelled pods are created unchanged. The extender's log says why.
      - alert: BerthReportStale
        expr: min by (node) (berth_report_age_seconds) > 300
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has stopped reporting, and refuses pods that ask for Berth's resources."
      - alert: BerthNodeProblem
        expr: max by (node) (berth_node_problems) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Part of Berth does not work on {{ $labels.node }}. Its NodeBerth's conditions say why.
      - alert: BerthReservationBroken
        expr: max by (node, scope, pool, resource) (berth_pool_shortfall) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Load has left {{ $labels.scope }} {{ $labels.pool }} of {{ $labels.node }} with less {{ $labels.resource }} than its pods reserved.
      - alert: BerthPreemptionFailed
        expr: sum(increase(berth_preemptions_total{outcome="failed"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Pods were preempted for a pod that was then not bound. Its PreemptionFailed Event says more.
      - alert: BerthDiskUnhealthy
        expr: min by (node, disk) (berth_disk_healthy) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Disk {{ $labels.disk }} of {{ $labels.node }} takes no new pods.
      - alert: BerthPodsOverbooked
        expr: sum by (pod) (increase(berth_admissions_total{outcome=~"overbooked|unidentified"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The plugin {{ $labels.pod }} admitted a pod without room for it, or without knowing its size.
      - alert: BerthPinsKeepDrifting
        expr: sum by (pod) (increase(berth_drift_repairs_total[30m])) > 20
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Something keeps rewriting the cgroups that the plugin {{ $labels.pod }} manages.
      - alert: BerthBindsFailing
        expr: sum(rate(berth_binds_total{outcome="failed"}[10m])) / sum(rate(berth_binds_total[10m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The API server fails more than a tenth of Berth's binds.
