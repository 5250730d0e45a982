{{/* The extender's container, beside Berth's scheduler or alone. */}}
{{- define "berth.extenderContainer" -}}
{{- $tls := and (not .Values.scheduler.enabled) .Values.extender.standalone.tlsSecret -}}
name: extender
{{ include "berth.image" . }}
command: [/usr/bin/berth-extender]
args:
  {{- include "berth.daemonArgs" . | nindent 2 }}
  - --listen={{ empty $tls | ternary "127.0.0.1" "" }}:{{ .Values.extender.port }}
  - --leader-lease={{ .Release.Namespace }}/{{ include "berth.fullname" . }}-extender
  {{- if not (include "berth.samples" .) }}
  - --scheduler-tries-all-nodes
  {{- end }}
  {{- with include "berth.schedulerBackoff" . }}
  - --scheduler-backoff={{ . }}
  {{- end }}
  {{- if include "berth.hasWebhook" . }}
  - --webhook-listen=:{{ include "berth.webhookPort" . }}
  - --webhook-configuration={{ include "berth.webhookName" . }}
  - --webhook-host={{ include "berth.webhookName" . }}.{{ .Release.Namespace }}.svc
  {{- if .Values.scheduler.enabled }}
  - --webhook-scheduler={{ .Values.scheduler.name }}
  {{- end }}
  {{- end }}
  {{- if $tls }}
  - --tls-cert=/etc/berth-tls/tls.crt
  - --tls-key=/etc/berth-tls/tls.key
  - --tls-client-ca=/etc/berth-tls/ca.crt
  {{- end }}
ports:
  - {name: status, containerPort: 9471}
{{- if include "berth.hasWebhook" . }}
  - {name: webhook, containerPort: {{ include "berth.webhookPort" . }}}
# The API server goes on calling a pod for a moment after it has begun to terminate.
lifecycle:
  preStop:
    sleep: {seconds: 3}
{{- end }}
startupProbe:
  httpGet: {path: /readyz, port: status}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 600
readinessProbe:
  httpGet: {path: /readyz, port: status}
  timeoutSeconds: 5
livenessProbe:
  httpGet: {path: /healthz, port: status}
  periodSeconds: 20
  timeoutSeconds: 5
terminationMessagePolicy: FallbackToLogsOnError
resources:
  {{- toYaml .Values.extender.resources | nindent 2 }}
{{ include "berth.restricted" . }}
volumeMounts:
  - {name: config, mountPath: /etc/berth, readOnly: true}
  {{- if $tls }}
  - {name: tls, mountPath: /etc/berth-tls, readOnly: true}
  {{- end }}
{{- end -}}
