{{- if include "berth.hasWebhook" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "berth.clusterMetadata" (list . "webhook") | nindent 2 }}
# An entry's two selectors must both match, so it takes two entries to say "either label".
webhooks:
  - name: namespaces.berth.dev
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
        - {key: berth.dev/managed, operator: In, values: ["true"]}
    objectSelector:
      matchExpressions:
        - {key: berth.dev/managed, operator: NotIn, values: ["true", "false"]}
    {{- include "berth.webhookEntry" . | nindent 4 }}
  - name: pods.berth.dev
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
    objectSelector:
      matchExpressions:
        - {key: berth.dev/managed, operator: In, values: ["true"]}
    {{- include "berth.webhookEntry" . | nindent 4 }}
  {{- if include "berth.lends" . }}
  - name: spare.berth.dev
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
    objectSelector:
      matchExpressions:
        - {key: berth.dev/spare, operator: In, values: ["true"]}
    {{- include "berth.webhookEntry" . | nindent 4 }}
  {{- end }}
{{- end }}
