{{- /* Mistakes that span several values, which the schema cannot see or cannot explain. */ -}}
{{- $limited := list "berth.dev/disk-bandwidth" "berth.dev/disk-iops" -}}
{{- $known := concat $limited (list "cpu" "memory" "berth.dev/numa" "berth.dev/disk" "berth.dev/disk-space") -}}
{{- range .Values.resourceTypes -}}
  {{- if has .name $known -}}
    {{- fail (printf "resourceTypes: %s is declared twice. Remove one" .name) -}}
  {{- end -}}
  {{- $known = append $known .name -}}
{{- end -}}
{{- if and (include "berth.hasWebhook" .) (has (include "berth.webhookPort" . | int) (list 9471 10259 (int .Values.extender.port))) -}}
  {{- fail "webhook.port is taken by another server in the same pod: extender.port, 9471 or 10259" -}}
{{- end -}}
{{- range $i, $profile := .Values.profiles -}}
  {{- range prepend ($profile.disks | default list) $profile -}}
    {{- range $name, $settings := .resources -}}
      {{- if not (or (has $name $known) (regexMatch "^hugepages-[0-9]+[KMG]i$" $name)) -}}
        {{- fail (printf "profiles[%d]: %s is not a known resource. Declare it under resourceTypes, or use one of %s, hugepages-2Mi, hugepages-1Gi" $i $name (join ", " $known)) -}}
      {{- end -}}
      {{- if and (or $settings.burst $settings.perSlot) (not (has $name $limited)) -}}
        {{- fail (printf "profiles[%d]: %s takes no burst or perSlot, which are for %s. CPU and memory are capped by the pod's own limits" $i $name (join " and " $limited)) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
