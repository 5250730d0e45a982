{{- /* Nothing tells a template for sure that it is on GKE: Argo CD strips the version's suffix. */ -}}
{{- $enabled := ne ((.Values.criticalPodsQuota).enabled | toString) "false" -}}
{{- if and $enabled (ne .Release.Namespace "kube-system") }}
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "berth.metadata" (list . "critical-pods") | nindent 2 }}
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [system-node-critical, system-cluster-critical]
{{- end }}
