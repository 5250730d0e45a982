{{- if include "berth.hasWebhook" . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "berth.metadata" (list . "webhook") | nindent 2 }}
spec:
  selector:
    {{- include "berth.selectorLabels" (list . (.Values.scheduler.enabled | ternary "scheduler" "extender")) | nindent 4 }}
    # During a rollout, this leaves out the pods that have no webhook yet.
    berth.dev/webhook: {{ include "berth.webhookPort" . | quote }}
  ports:
    - {name: https, port: 443, targetPort: {{ include "berth.webhookPort" . }}}
{{- end }}
