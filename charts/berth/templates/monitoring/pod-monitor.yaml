{{- with .Values.monitoring.podMonitor }}
{{- if .enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "berth.metadata" (list $ "metrics") | fromYaml | merge (dict "labels" (deepCopy (.labels | default dict))) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- omit (include "berth.selectorLabels" (list $ "any") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
  podMetricsEndpoints:
    - port: status
      interval: {{ .interval }}
      # The metrics about pods have their own labels `namespace` and `pod`.
      honorLabels: true
      relabelings:
        # The alerts select on this job.
        - {action: replace, targetLabel: job, replacement: berth}
{{- end }}
{{- end }}
