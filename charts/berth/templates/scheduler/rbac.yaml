{{- $name := include "berth.fullname" . -}}
{{- $preempts := include "berth.isOn" (list . "preemption") -}}
{{- $holds := include "berth.isOn" (list . "holdForRestart") -}}
{{- $restores := false -}}
{{- range .Values.profiles }}{{ $restores = or $restores (eq (.outsideLoad | toString) "evict") }}{{ end -}}
{{- $chargesSlots := contains `"perSlot":` (toJson .Values.profiles) -}}
{{ include "berth.serviceAccount" (list . "scheduler") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "berth.clusterMetadata" (list . "extender") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  # The patches record for whom room is held.
  - apiGroups: [berth.dev]
    resources: [nodeberths]
    verbs: [list, watch, patch]
  # The patches wake the scheduler and remove the start-up taint.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction, events]
    verbs: [create]
  {{- if or $preempts $restores (include "berth.lends" .) }}
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  {{- end }}
  {{- if kindIs "invalid" (include "berth.config" . | fromYaml | dig "scheduling" "shortlist" nil) }}
  # To spread the pods behind a Service.
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  {{- end }}
  {{- if or $preempts (include "berth.isOn" (list . "reserveAfter")) (include "berth.samples" .) }}
  # To nominate a node that is outside the scheduler's sample, or on which room is held for a pod.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  {{- end }}
  {{- if $holds }}
  # To learn whether a pod that has ended will have a successor.
  - apiGroups: [apps]
    resources: [statefulsets, replicasets, deployments]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  {{- end }}
  {{- if $chargesSlots }}
  # To count perSlot charges against quotas.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  {{- end }}
  {{- if include "berth.hasWebhook" . }}
  # To publish the webhook's certificate. An admission policy forbids any other change.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [{{ include "berth.webhookName" . }}]
    verbs: [list, watch, patch]
  {{- end }}
---
{{ include "berth.binding" (list . "extender" "scheduler" "ClusterRole" (print $name "-extender")) }}
{{- if .Values.scheduler.enabled }}
---
# The cluster keeps these two roles in step with what its version of kube-scheduler needs.
{{ include "berth.binding" (list . "kube-scheduler" "scheduler" "ClusterRole" "system:kube-scheduler") }}
---
{{ include "berth.binding" (list . "volume-scheduler" "scheduler" "ClusterRole" "system:volume-scheduler") }}
{{- end }}
---
# The extender has a Lease of its own, beside the scheduler's. RBAC cannot limit `create` by name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "berth.metadata" (list . "leader-election") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}-extender{{ if .Values.scheduler.enabled }}, {{ $name }}-scheduler{{ end }}]
    verbs: [get, update]
---
{{ include "berth.binding" (list . "leader-election" "scheduler" "Role" (print $name "-leader-election")) }}
