{{- define "berth.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* At most 45 characters, which leaves room for the longest suffix. */}}
{{- define "berth.fullname" -}}
{{- $name := include "berth.name" . -}}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- .Values.fullnameOverride | default $full | trunc 45 | trimSuffix "-" -}}
{{- end -}}

{{/* The helpers below that name a component take (list ROOT COMPONENT). */}}
{{- define "berth.selectorLabels" -}}
{{- $root := first . -}}
app.kubernetes.io/name: {{ include "berth.name" $root | quote }}
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "berth.labels" -}}
{{- $root := first . -}}
{{ include "berth.selectorLabels" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- with $root.Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "berth.clusterMetadata" -}}
name: {{ include "berth.fullname" (first .) }}-{{ last . }}
labels:
  {{- include "berth.labels" . | nindent 2 }}
{{- end -}}

{{- define "berth.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
{{ include "berth.clusterMetadata" . }}
{{- end -}}

{{/* Takes (list IMAGE_VALUES DEFAULT_TAG). */}}
{{- define "berth.imageFields" -}}
{{- $image := first . -}}
{{- $path := list ($image.registry | default "" | trimSuffix "/") $image.repository | compact | join "/" -}}
{{- $tag := $image.tag | default (last .) -}}
{{- /* A values file gives every number as a float. */ -}}
image: {{ printf "%s:%v" $path (kindIs "float64" $tag | ternary (int64 $tag) $tag) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end -}}

{{- define "berth.image" -}}
{{- include "berth.imageFields" (list .Values.image .Chart.AppVersion) -}}
{{- end -}}

{{/*
The programs' configuration file. An older program refuses a file with a key that it does not know,
and may have to read this one during a rollout. So newer keys are left out while they are at the
programs' defaults.
*/}}
{{- define "berth.config" -}}
{{- $config := pick .Values "resourceTypes" "profiles" "scheduling" "load" "reports" | deepCopy -}}
{{- range $key, $default := dict "preemption" "true" "holdForRestart" "2m" "reserveAfter" "1m" -}}
  {{- if eq (get ($config.scheduling | default dict) $key | toString) $default -}}
    {{- $_ := unset $config.scheduling $key -}}
  {{- end -}}
{{- end -}}
{{- if kindIs "invalid" ($config.scheduling).shortlist -}}
  {{- $_ := set $config "scheduling" (omit ($config.scheduling | default dict) "shortlist") -}}
  {{- /* A cluster's own scheduler may have scoring plugins that Berth knows nothing of. */ -}}
  {{- if not .Values.scheduler.enabled }}{{ $_ = set $config.scheduling "shortlist" 50 }}{{ end -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{/* Prints "true" unless this key of `scheduling` is false or a time of 0. Takes (list ROOT KEY). */}}
{{- define "berth.isOn" -}}
{{- $value := get ((first .).Values.scheduling | default dict) (last .) | toString -}}
{{- if not (regexMatch "^(false|[0.]+ ?[a-z]+)$" $value) }}true{{ end -}}
{{- end -}}

{{/* Prints "true" if some profile offers spare capacity. */}}
{{- define "berth.lends" -}}
{{- $any := false -}}
{{- range .Values.profiles }}{{ $any = or $any (.spare).enabled }}{{ end -}}
{{- if $any }}true{{ end -}}
{{- end -}}

{{- define "berth.daemonArgs" -}}
- --config=/etc/berth/config.yaml
- --log-level={{ .Values.logging.level }}
- --log-format={{ .Values.logging.format }}
{{- end -}}

{{- define "berth.configVolume" -}}
- name: config
  configMap:
    name: {{ include "berth.fullname" . }}-config
{{- end -}}

{{/*
Where a pod may run. Takes (list ROOT COMPONENT_VALUES REQUIREMENT...). Those requirements, and the
image's architectures, are added to each term of the component's own node affinity.
*/}}
{{- define "berth.placement" -}}
{{- $values := pick (index . 1) "priorityClassName" "nodeSelector" "tolerations" "affinity" | deepCopy -}}
{{- $requirements := slice . 2 -}}
{{- with (first .).Values.architectures -}}
  {{- $requirements = append $requirements (dict "key" "kubernetes.io/arch" "operator" "In" "values" .) -}}
{{- end -}}
{{- if $requirements -}}
  {{- $affinity := $values.affinity | default dict -}}
  {{- $nodes := $affinity.nodeAffinity | default dict -}}
  {{- $terms := ($nodes.requiredDuringSchedulingIgnoredDuringExecution).nodeSelectorTerms | default (list dict) -}}
  {{- range $terms -}}
    {{- $_ := set . "matchExpressions" (concat (.matchExpressions | default list) $requirements) -}}
  {{- end -}}
  {{- $_ := set $nodes "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" $terms) -}}
  {{- $_ = set $values "affinity" (set $affinity "nodeAffinity" $nodes) -}}
{{- end -}}
{{- range $key, $value := $values }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "berth.pullSecrets" -}}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Takes (list ROOT COMPONENT COMPONENT_VALUES ANNOTATIONS). */}}
{{- define "berth.podMetadata" -}}
{{- $values := index . 2 -}}
{{- $checksum := dict "checksum/config" (include "berth.config" (first .) | sha256sum) -}}
{{- $labels := include "berth.labels" (slice . 0 2) | fromYaml -}}
{{- if and (ne (index . 1) "plugin") (include "berth.hasWebhook" (first .)) -}}
  {{- $_ := set $labels "berth.dev/webhook" (include "berth.webhookPort" (first .)) -}}
{{- end -}}
labels:
  {{- merge $labels ($values.podLabels | default dict) | toYaml | nindent 2 }}
annotations:
  {{- merge $checksum (last .) ($values.podAnnotations | default dict) | toYaml | nindent 2 }}
{{- end -}}

{{/* Meets the restricted Pod Security Standard. */}}
{{- define "berth.restricted" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
  seccompProfile:
    type: RuntimeDefault
{{- end -}}
