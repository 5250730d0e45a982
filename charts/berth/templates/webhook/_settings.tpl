{{/* Prints "true" unless the webhook is off. Reused values of an earlier release lack the key. */}}
{{- define "berth.hasWebhook" -}}
{{- if ne ((.Values.webhook).enabled | toString) "false" }}true{{ end -}}
{{- end -}}

{{- define "berth.webhookPort" -}}
{{- (.Values.webhook).port | default 9473 | int -}}
{{- end -}}

{{/* The name of both its Service and its MutatingWebhookConfiguration. */}}
{{- define "berth.webhookName" -}}
{{- include "berth.fullname" . }}-webhook
{{- end -}}

{{/* What the entries of its configuration have in common. */}}
{{- define "berth.webhookEntry" -}}
{{- $own := include "berth.selectorLabels" (list . "any") | fromYaml -}}
admissionReviewVersions: [v1]
sideEffects: None
failurePolicy: Ignore
timeoutSeconds: 3
# A sidecar that a later webhook injects may mount a scratch volume, or request CPU, too.
reinvocationPolicy: IfNeeded
# Each extender adds its own certificate as the caBundle.
clientConfig:
  service:
    namespace: {{ .Release.Namespace | quote }}
    name: {{ include "berth.webhookName" . }}
    path: /mutate
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
matchConditions:
  - name: not-one-of-berths-own
    expression: >-
      request.namespace != '{{ .Release.Namespace }}'
      {{- range list "app.kubernetes.io/name" "app.kubernetes.io/instance" }} ||
      object.metadata.?labels[?'{{ . }}'].orValue('') != '{{ get $own . }}'
      {{- end }}
{{- end -}}
